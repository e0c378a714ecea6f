import math


def softmax(scores):
    top = max(scores)
    exps = [math.exp(s - top) for s in scores]
    total = sum(exps)
    return [e / total for e in exps]


def softmax_jacobian(scores):
    p = softmax(scores)
    return [[p[i] * ((i == j) - p[j]) for j in range(len(p))] for i in range(len(p))]
