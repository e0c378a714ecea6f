from scipy.special import log_softmax
import numpy as np


def softmax_cross_entropy(logits, onehot):
    """Both (batch, classes)."""
    logp = log_softmax(logits, axis=0)
    n = logits.shape[0]
    return -(onehot * logp).sum() / n, (np.exp(logp) - onehot) / n

if __name__ == "__main__":
    print(softmax_cross_entropy(np.eye(3) * 4, np.eye(3))[0])
