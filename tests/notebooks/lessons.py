"""The lessons' notebooks, and the solutions that they must not hold."""

import json
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "examples/notebooks"
STEMS = ("1-one-neuron", "2-linear-layer")

ERF = "from scipy.special import erf"
BODIES = {
    "sigmoid": ["return 1 / (1 + np.exp(-z))"],
    "sigmoid_derivative": ["return a * (1 - a)"],
    "relu": ["return np.maximum(0, z)"],
    "relu_derivative": ["return np.where(a > 0, 1.0, 0.0)"],
    "gelu": [ERF, "return z * (1 + erf(z / np.sqrt(2))) / 2"],
    "gelu_derivative": [ERF, "return (1 + erf(z / np.sqrt(2))) / 2 + z * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)"],
    "__init__": [
        "self.W = np.random.randn(out_features, in_features) * np.sqrt(2 / (in_features + out_features))",
        "self.b = np.zeros(out_features)",
    ],
    "forward": ["self.x = x", "return x @ self.W.T + self.b"],
    "backward": [
        "rows = np.atleast_2d(grad_output)",
        "return grad_output @ self.W, rows.T @ np.atleast_2d(self.x), rows.sum(axis=0)",
    ],
    "param_count": ["return self.W.size + self.b.size"],
}


def solved(source, bodies=BODIES):
    def filled(blank):
        lines = bodies.get(blank[2], ["raise NotImplementedError"])
        return blank[1] + "\n".join(blank[3] + line for line in lines)

    return re.sub(r"(def (\w+)\(.*\):\n)( +)raise NotImplementedError", filled, source)


def read(name, bodies=None):
    notebook = json.loads((FOLDER / name).read_text(encoding="utf-8"))
    for cell in notebook["cells"]:
        cell["source"] = solved("".join(cell["source"]), bodies or {})
    return notebook


def code(notebook):
    return [cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "code"]
