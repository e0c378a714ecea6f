def tensor_apply(f, t):
    return [tensor_apply(f, v) for v in t] if hasattr(t, "__len__") else f(t)


def tensor_combine(f, a, b):
    return [tensor_combine(f, u, v) for u, v in zip(a, b)] if hasattr(a, "__len__") else f(a, b)


class Ramp:
    def forward(self, input):
        self.input = input
        return tensor_apply(lambda x: max(x, 0), input)

    def backward(self, gradient):
        return tensor_combine(lambda x, grad: grad if x > 0 else 0, self.input, gradient)
