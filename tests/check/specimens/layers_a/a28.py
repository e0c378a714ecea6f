from scipy.special import expit


class SiLU:
    def __init__(self):
        self.tape = []

    def __call__(self, x):
        gate = expit(x)
        self.tape.append((x, gate))
        return x * gate

    def backward(self, dy):
        x, gate = self.tape.pop()
        return dy * gate * (1 + x * (1 - gate))
