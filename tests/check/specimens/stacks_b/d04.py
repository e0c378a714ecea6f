import numpy as np


class TwoLayerNet(object):
    def __init__(self, input_dim=3 * 32 * 32, hidden_dim=100, num_classes=10, weight_scale=1e-3, reg=0.0):
        self.reg = reg
        self.params = {"W1": np.random.normal(0, weight_scale, (input_dim, hidden_dim)), "b1": np.zeros(hidden_dim),
                       "W2": np.random.normal(0, weight_scale, (hidden_dim, num_classes)), "b2": np.zeros(num_classes)}

    def loss(self, X, y=None):
        p = self.params
        hidden = np.maximum(0, X @ p["W1"] + p["b1"])
        scores = hidden @ p["W2"] + p["b2"]
        if y is None:
            return scores
        s = scores - scores.max(1, keepdims=True)
        logp = s - np.log(np.exp(s).sum(1, keepdims=True))
        loss = -logp[np.arange(len(y)), y].mean() + 0.5 * self.reg * (np.sum(p["W1"] ** 2) + np.sum(p["W2"] ** 2))
        dscores = (np.exp(logp) - np.eye(s.shape[1])[y]) / len(y)
        dhidden = dscores @ p["W2"].T
        dhidden[dhidden <= 0] = 0
        return loss, {"W1": X.T @ dhidden + self.reg * p["W1"], "b1": dhidden.sum(0),
                      "W2": hidden.T @ dscores + self.reg * p["W2"], "b2": dscores.sum(0)}
