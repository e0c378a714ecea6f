import numpy as np

sigm = (lambda x: 1 / (1 + np.e ** (-x)),
        lambda a: a * (1 - a))
