import numpy as np


class Regressor:
    def __init__(self, n_in, n_hidden, n_out):
        self.W1, self.b1 = np.random.randn(n_in, n_hidden) * 0.5, np.zeros(n_hidden)
        self.W2, self.b2 = np.random.randn(n_hidden, n_out) * 0.5, np.zeros(n_out)

    def forward(self, X):
        self.X = X
        self.H = np.tanh(X @ self.W1 + self.b1)
        self.out = self.H @ self.W2 + self.b2
        return self.out

    def backward(self, y):
        d_out = 2 * (self.out - y) / y.size
        d_hid = (d_out @ self.W2.T) * (1 - self.H ** 2)
        return {"W1": self.X.T @ d_hid, "b1": d_hid.sum(0), "W2": self.H.T @ d_out, "b2": d_out.sum(0)}

    def fit(self, X, y, lr=0.05, epochs=100):
        for _ in range(epochs):
            self.forward(X)
            for name, g in self.backward(y).items():
                setattr(self, name, getattr(self, name) - lr * g)

X = np.linspace(-2, 2, 30)[:, None]
model = Regressor(1, 8, 1)
model.fit(X, np.sin(X))
print("mse", np.mean((model.forward(X) - np.sin(X)) ** 2))
