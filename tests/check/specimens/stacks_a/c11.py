import numpy as np


def mse(y_true, y_pred):
    return np.mean(np.power(y_true - y_pred, 2))

def mse_prime(y_true, y_pred):
    return 2 * (y_pred - y_true) / np.size(y_true)

if __name__ == "__main__":
    want = np.array([[0.0], [1.0]])
    got = np.array([[0.2], [0.7]])
    print(mse(want, got), mse_prime(want, got))
