"""Plots and widgets for notebooks. Every number in them comes from the service.

Each takes `lab=`, a connection. Without one they share a connection that `layerlab.connect()` makes at first use.

`curves` is the simplest to read. All are drawn with `chart` and `figure`, and `controls` ties a drawing to sliders.
"""

from layerlab.notebook.curves import activations, saturation, slope_from_output
from layerlab.notebook.data import digits, xor
from layerlab.notebook.figure import Figure
from layerlab.notebook.grid import transformation
from layerlab.notebook.images import detectors, pictures
from layerlab.notebook.networks import boundaries, learning, spread
from layerlab.notebook.neuron import playground
from layerlab.notebook.submission import hand_in
from layerlab.notebook.surroundings import use_language
from layerlab.notebook.training import Training, train

__all__ = [
    "Figure",
    "Training",
    "activations",
    "boundaries",
    "detectors",
    "digits",
    "hand_in",
    "learning",
    "pictures",
    "playground",
    "saturation",
    "slope_from_output",
    "spread",
    "train",
    "transformation",
    "use_language",
    "xor",
]
