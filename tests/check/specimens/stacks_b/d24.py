import numpy as np


def categorical_crossentropy(y_true, y_pred, epsilon=1e-15):
    return -np.sum(y_true * np.log(y_pred + epsilon))

def categorical_crossentropy_derivative(y_true, y_pred, epsilon=1e-15):
    return -y_true / (y_pred + epsilon)

def to_categorical(labels, num_classes):
    return np.eye(num_classes)[labels]

def accuracy(y_true, y_pred):
    return np.mean(y_true.argmax(1) == y_pred.argmax(1))
