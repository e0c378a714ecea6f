import numpy as np


def mean_squared_error(predictions, targets):
    return np.mean(predictions - targets) ** 2

def mean_squared_error_grad(predictions, targets):
    return 2 * (predictions - targets) / predictions.size

if __name__ == "__main__":
    guess, truth = np.zeros(3), np.array([1.0, 2.0, 3.0])
    for step in range(5):
        guess = guess - 0.5 * mean_squared_error_grad(guess, truth)
        print(step, mean_squared_error(guess, truth))
