import numpy as np


def build_model(nn_input_dim, nn_hdim, nn_output_dim):
    return {'W1': np.random.randn(nn_input_dim, nn_hdim), 'b1': np.zeros((1, nn_hdim)),
            'W2': np.random.randn(nn_hdim, nn_output_dim), 'b2': np.zeros((1, nn_output_dim))}

def forward(model, X):
    a1 = np.tanh(X.dot(model['W1']) + model['b1'])
    z2 = a1.dot(model['W2']) + model['b2']
    exp_scores = np.exp(z2 - z2.max(axis=1, keepdims=True))
    return exp_scores / exp_scores.sum(axis=1, keepdims=True), a1

def backprop(model, X, y):
    delta3, a1 = forward(model, X)
    delta3[range(len(X)), y] -= 1
    delta2 = delta3.dot(model['W2'].T) * (1 - a1 ** 2)
    return {'dW1': X.T.dot(delta2), 'db1': delta2.sum(axis=0, keepdims=True),
            'dW2': a1.T.dot(delta3), 'db2': delta3.sum(axis=0, keepdims=True)}

def train(model, X, y, num_passes=2000, epsilon=0.01):
    for i in range(num_passes):
        grads = backprop(model, X, y)
        for name in model:
            model[name] += -epsilon * grads['d' + name]
    return model
