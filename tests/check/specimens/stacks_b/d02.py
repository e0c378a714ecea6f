import numpy as np


def init_two_layer(D, H, C, scale=1e-2):
    return dict(W1=scale * np.random.randn(D, H), b1=np.zeros(H), W2=scale * np.random.randn(H, C), b2=np.zeros(C))

def two_layer_forward(X, params):
    hidden = (X @ params['W1'] + params['b1']).clip(min=0)
    scores = hidden @ params['W2'] + params['b2']
    return scores, (X, hidden, params)

def two_layer_backward(dscores, cache):
    X, hidden, params = cache
    grads = {'W2': hidden.T @ dscores, 'b2': dscores.sum(0)}
    dhidden = dscores @ params['W2'].T
    dhidden[hidden == 0] = 0
    grads['W1'], grads['b1'] = X.T @ dhidden, dhidden.sum(0)
    return dhidden @ params['W1'].T, grads
