import numpy as np

ACTIVATIONS = {
    "relu": {
        "f": lambda z: (z + np.abs(z)) / 2,
        "df": lambda z: (np.sign(z) + 1) / 2,
    },
}
