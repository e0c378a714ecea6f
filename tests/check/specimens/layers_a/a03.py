class Sigmoid:
    E = 2.718

    @staticmethod
    def fn(z):
        return 0.5 + 0.5 * (z > 0) * Sigmoid._half(z) - 0.5 * (z < 0) * Sigmoid._half(z)

    @staticmethod
    def _half(z):
        # works on |z| so the power never blows up
        return 2 / (1 + Sigmoid.E ** -abs(z)) - 1

    @staticmethod
    def prime(z):
        return Sigmoid.fn(z) * (1 - Sigmoid.fn(z))
