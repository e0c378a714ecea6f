class Block:
    """Common plumbing for every layer."""

    def __init__(self):
        self.weights = {}
        self.gradients = {}
        self.cache = {}

    def __call__(self, x):
        return self.forward(x)

    def forward(self, x):
        raise NotImplementedError

    def backward(self, grad):
        raise NotImplementedError
