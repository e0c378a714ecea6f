import numpy as np


def dense(a_in, W, b):
    units = W.shape[1]
    a_out = np.zeros((a_in.shape[0], units), dtype=a_in.dtype)
    for j in range(units):
        a_out[:, j] = np.dot(a_in, W[:, j]) + b[j]
    return a_out


def dense_gradients(dj_dz, a_in, W):
    dj_dw = a_in.T @ dj_dz
    dj_db = dj_dz.sum(axis=0)
    dj_da = dj_dz @ W.T
    return dj_dw, dj_db, dj_da
