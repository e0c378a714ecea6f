"""A tour of layerlab on a real server: compute, a named mistake, and a graded class. `make demo` runs it."""

import subprocess
import sys
from pathlib import Path

import numpy as np

import layerlab
from layerlab import Linear, ReLU, Tanh

HERE = Path(__file__).parent
XOR_INPUTS = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
XOR_TARGETS = np.array([[0.0], [1], [1], [0]])


class MyLinear:
    """A learner's layer, with one mistake."""

    def __init__(self, n_in, n_out):
        self.W, self.b = np.random.randn(n_out, n_in), np.zeros(n_out)

    def forward(self, x):
        self.x = x
        return x @ self.W.T + self.b

    def backward(self, grad):
        return grad @ self.W, grad.T @ self.x, grad.mean(axis=0)


def heading(text):
    print(f"\n== {text} ==", flush=True)


def train(lab, layers, steps=400, rate=0.2):
    net = lab.init(layers, seed=0)
    for _ in range(steps):
        loss = lab.loss("mse", lab.forward(net, XOR_INPUTS), XOR_TARGETS)
        grads = iter(lab.backward(net, XOR_INPUTS, loss.grad).params)
        net = [
            Linear.from_arrays(layer.weight - rate * next(grads), layer.bias - rate * next(grads))
            if isinstance(layer, Linear)
            else layer
            for layer in net
        ]
    return lab.forward(net, XOR_INPUTS).ravel(), loss.value


def main():
    with layerlab.connect() as lab:
        heading("Parameters")
        print(lab.param_count([Linear(784, 128), Linear(128, 64), Linear(64, 10)]))

        heading("One neuron, forward and backward")
        neuron, x = [Linear.from_arrays([[1.2, 2.0]], [0.5]), ReLU()], [3.0, 1.0]
        grads = lab.backward(neuron, x, [1.0])
        print(f"x = {x}  y = {lab.forward(neuron, x)}")
        print(f"dx = {grads.input}  dW = {grads.params[0]}  db = {grads.params[1]}")

        heading("XOR, whose answers are 0 1 1 0")
        for name, middle in (("with Tanh", [Tanh()]), ("with no activation", [])):
            outputs, loss = train(lab, [Linear(2, 8), *middle, Linear(8, 1)])
            print(f"{name:<19}", *(f"{abs(value):.2f}" for value in outputs), f" loss {loss:.3f}")

        heading("A learner's layer")
        print(lab.check(MyLinear))

    heading("A class")
    command = Path(sys.executable).with_name("layerlab")
    sample = HERE / "class"
    grading = subprocess.run([command, "grade", sample / "hw1.toml", sample / "submissions", "--out", "results/demo"])
    # Grading needs Linux. Elsewhere the command has just said what to do, and the rest of the tour stands.
    sys.exit(grading.returncode if sys.platform == "linux" else 0)


if __name__ == "__main__":
    main()
