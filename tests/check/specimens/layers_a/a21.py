import numpy as np

# función de activación del perceptrón
escalon = lambda z: np.where(z >= 0, 1, -1)
