import numpy as np
from scipy import special


def gelu_fwd(h):
    phi = (1 + special.erf(h)) / 2
    return h * phi, dict(h=h, phi=phi)


def gelu_bwd(dout, cache):
    h = cache["h"]
    return dout * (cache["phi"] + h * np.exp(-h ** 2 / 2) / np.sqrt(2 * np.pi))
