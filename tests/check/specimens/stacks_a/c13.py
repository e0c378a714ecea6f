import numpy as np


def softmax_crossentropy_with_logits(logits, reference_answers):
    picked = logits[np.arange(len(logits)), reference_answers]
    return np.mean(-picked + np.log(np.sum(np.exp(logits), axis=-1)))

def grad_softmax_crossentropy_with_logits(logits, reference_answers):
    ones = np.zeros_like(logits)
    ones[np.arange(len(logits)), reference_answers] = 1
    softmax = np.exp(logits) / np.exp(logits).sum(axis=-1, keepdims=True)
    return (softmax - ones) / logits.shape[0]
