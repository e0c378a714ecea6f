import numpy as np


def normalized_exp(logits, temperature=1.0):
    z = logits / temperature
    e = np.exp(z - np.amax(z, axis=1)[:, np.newaxis])
    return e / np.sum(e, axis=1)[:, np.newaxis]


def normalized_exp_jacobian(logits, temperature=1.0):
    p = normalized_exp(logits, temperature)
    return p[:, :, None] * (np.eye(p.shape[1]) - p[:, None, :]) / temperature
