import math
import numpy as np


@np.vectorize
def gelu(x):
    return 0.5 * x * math.erfc(-x / math.sqrt(2))


@np.vectorize
def gelu_dash(x):
    return 0.5 * math.erfc(-x / math.sqrt(2)) + x * math.exp(-x * x / 2) / math.sqrt(math.tau)
