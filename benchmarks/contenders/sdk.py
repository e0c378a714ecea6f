"""layerlab, with default settings."""

from benchmarks.contenders.timing import Way, checked, take_orders
from benchmarks.contenders.work import SIZES, Array, work

import layerlab
from layerlab import GELU, Linear, ReLU


def main() -> None:
    with layerlab.connect() as lab:
        nets = {}
        for size in SIZES:
            weight, bias, activation, *_ = work(size)
            nets[size] = lab.upload([Linear.from_arrays(weight, bias), GELU() if activation == "gelu" else ReLU()])

        def call(size: str, x: Array, grad_output: Array | None = None) -> list[Array]:
            if grad_output is None:
                return [lab.forward(nets[size], x)]
            grads = lab.backward(nets[size], x, grad_output)
            return [grads.input, *grads.params]

        take_orders(checked({"default": Way(call, lambda inputs: lab.forward_many([(nets["S"], x) for x in inputs]))}))


if __name__ == "__main__":
    main()
