"""Sends DistilBERT's first feed-forward block (768 → 3072, GELU, → 768) through layerlab, and compares with PyTorch.

    pip install torch huggingface-hub safetensors
    python examples/distilbert_block.py

It calls the server in $LAYERLAB_ADDRESS, or starts a private one. The first run downloads 270 MB of weights,
which Hugging Face publishes under the Apache 2.0 licence.
"""

import sys

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from torch.nn import functional

import layerlab
from layerlab import GELU, Linear

MODEL = "distilbert/distilbert-base-uncased"
RESULTS = ["output", "grad input", "grad lin1.weight", "grad lin1.bias", "grad lin2.weight", "grad lin2.bias"]
TOLERANCES = {"float32": 1e-5, "float64": 1e-12}


def load() -> list[np.ndarray]:
    """An input of shape (4, 128, 768), then the block's two weights and biases."""
    with safe_open(hf_hub_download(MODEL, "model.safetensors"), "pt") as model:

        def pair(name: str) -> list[torch.Tensor]:
            return [model.get_tensor(f"distilbert.transformer.layer.0.{name}.{part}") for part in ("weight", "bias")]

        # 512 words' embeddings, put through the normalisation that comes before the block.
        words = model.get_slice("distilbert.embeddings.word_embeddings.weight")[2000:2512]
        x = functional.layer_norm(words.reshape(4, 128, 768), [768], *pair("sa_layer_norm"))
        return [tensor.numpy() for tensor in (x, *pair("ffn.lin1"), *pair("ffn.lin2"))]


def with_layerlab(lab: layerlab.Lab, arrays: list[np.ndarray], grad_output: np.ndarray) -> list[np.ndarray]:
    x, w1, b1, w2, b2 = arrays
    block = lab.upload([Linear.from_arrays(w1, b1), GELU(), Linear.from_arrays(w2, b2)])
    grads = lab.backward(block, x, grad_output)
    return [lab.forward(block, x), grads.input, *grads.params]


def with_pytorch(arrays: list[np.ndarray], grad_output: np.ndarray) -> list[np.ndarray]:
    x, w1, b1, w2, b2 = tensors = [torch.tensor(array, requires_grad=True) for array in arrays]
    y = functional.linear(functional.gelu(functional.linear(x, w1, b1)), w2, b2)
    grads = torch.autograd.grad(y, tensors, torch.tensor(grad_output))
    return [tensor.detach().numpy() for tensor in (y, *grads)]


def main() -> int:
    loaded = load()
    print("The largest difference from PyTorch, over the largest entry:")
    agree = True
    with layerlab.connect() as lab:
        for dtype, tolerance in TOLERANCES.items():
            arrays = [array.astype(dtype) for array in loaded]
            grad_output = np.random.default_rng(0).normal(size=arrays[0].shape).astype(dtype)
            ours, theirs = with_layerlab(lab, arrays, grad_output), with_pytorch(arrays, grad_output)
            for name, found, expected in zip(RESULTS, ours, theirs, strict=True):
                error = np.abs(found - expected).max() / np.abs(expected).max()
                agree &= found.shape == expected.shape and error <= tolerance
                print(f"{found.dtype}  {name:<17} {found.shape!s:<14} {error:.1e}")
    print("They agree." if agree else "They differ.")
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
