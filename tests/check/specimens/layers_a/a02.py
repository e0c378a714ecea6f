import numpy as np
from scipy.special import logsumexp


def softmax_forward(logits):
    return np.exp(logits - logsumexp(logits, axis=1, keepdims=True))


def softmax_backward(probs, grad_probs):
    dot = np.sum(probs * grad_probs, axis=1)
    return probs * (grad_probs - dot)
