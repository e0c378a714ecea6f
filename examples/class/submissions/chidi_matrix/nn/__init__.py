from .dense import Dense
from .activations import gelu, gelu_prime, sigmoid, sigmoid_prime
