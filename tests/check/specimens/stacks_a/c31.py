import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x))

class NeuralNetwork:
    def __init__(self, input_size, hidden_size, output_size):
        self.w1, self.b1 = np.random.randn(input_size, hidden_size), np.zeros((1, hidden_size))
        self.w2, self.b2 = np.random.randn(hidden_size, output_size), np.zeros((1, output_size))

    def forward(self, X):
        self.hidden = sigmoid(X @ self.w1 + self.b1)
        self.output = sigmoid(self.hidden @ self.w2 + self.b2)
        return self.output

    def backward(self, X, y, learning_rate):
        output_delta = (y - self.output) * self.output * (1 - self.output)
        self.w2 += learning_rate * self.hidden.T @ output_delta
        self.b2 += learning_rate * output_delta.sum(axis=0)
        hidden_error = output_delta @ self.w2.T
        hidden_delta = hidden_error * self.hidden * (1 - self.hidden)
        self.w1 += learning_rate * X.T @ hidden_delta
        self.b1 += learning_rate * hidden_delta.sum(axis=0)

    def train(self, X, y, epochs=500, learning_rate=0.5):
        for _ in range(epochs):
            self.forward(X)
            self.backward(X, y, learning_rate)

if __name__ == "__main__":
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    nn = NeuralNetwork(2, 4, 1)
    nn.train(X, np.array([[0], [1], [1], [0]]))
    print(nn.forward(X))
