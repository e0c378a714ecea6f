import numpy as np
from scipy.stats import norm


class GaussianErrorUnit:
    def activate(self, x):
        return x * norm.cdf(x)

    def differentiate(self, x):
        return norm.cdf(x) + x * norm.pdf(x)


if __name__ == "__main__":
    import matplotlib.pyplot as plt
    t = np.linspace(-4, 4)
    plt.plot(t, GaussianErrorUnit().activate(t))
    plt.show()
