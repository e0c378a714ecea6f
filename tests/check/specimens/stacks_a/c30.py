import numpy as np


def compute_cost(AL, Y):
    """AL -- probabilities, shape (1, number of examples); Y -- labels, same shape"""
    m = Y.shape[1]
    AL = np.clip(AL, 1e-10, 1 - 1e-10)
    cost = -(np.dot(Y, np.log(AL).T) + np.dot(1 - Y, np.log(1 - AL).T)) / m
    return np.squeeze(cost)

def compute_cost_backward(AL, Y):
    m = Y.shape[1]
    AL = np.clip(AL, 1e-10, 1 - 1e-10)
    return -(np.divide(Y, AL) - np.divide(1 - Y, 1 - AL)) / m

print("cost = " + str(compute_cost(np.array([[.8, .9, .4]]), np.array([[1, 1, 0]]))))
