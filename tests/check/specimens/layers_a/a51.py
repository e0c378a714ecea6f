import numpy as np


def relu_qianxiang(z):
    """前向传播"""
    return np.maximum(0, z)


def relu_fanxiang(next_dz, z):
    """反向传播, next_dz 是后一层传回的梯度"""
    next_dz[z <= 0] = 0
    return next_dz
