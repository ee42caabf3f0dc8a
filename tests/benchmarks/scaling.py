"""Prints how many times longer a model takes to compile when it has ten times the operators. The aim is at most 15.

The first argument is the smaller number of operators, and any others are passed to `compile`.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "peers"))

import cli
from model_builder import ModelBuilder, Tensor, options
from usage import usage_of

SIDE = 16
DEPTH = 16


class Network:
    """Each layer has weights and scales of its own, so that nothing is computed once for all."""

    def __init__(self) -> None:
        self.model = ModelBuilder()
        self.graph = self.model.main
        self.random = np.random.default_rng(0)
        self.input = self.graph.input([1, SIDE, SIDE, DEPTH], "int8", 0.05)

    def layer(self, name: str, inputs: list[Tensor], settings: object = None) -> Tensor:
        result = self.graph.tensor([1, SIDE, SIDE, DEPTH], "int8", self.random.uniform(0.04, 0.06))
        self.graph.operator(name, inputs, [result], settings)
        return result

    def convolution(self, x: Tensor, taps: int) -> Tensor:
        values = self.random.normal(0, 30, (DEPTH, taps, taps, x.shape[3])).clip(-127, 127).astype(np.int8)
        weights = self.graph.constant(values, 0.002)
        bias = self.graph.constant(self.random.integers(-999, 999, DEPTH, np.int32), x.scale * weights.scale)
        return self.layer("CONV_2D", [x, weights, bias], options("Conv2D", strideW=1, strideH=1))

    def joined(self, first: Tensor, second: Tensor) -> Tensor:
        result = self.graph.tensor([1, SIDE, SIDE, 2 * DEPTH], "int8", first.scale)
        self.graph.table.tensors[second.index].quantization.scale[:] = first.scale
        self.graph.operator("CONCATENATION", [first, second], [result], options("Concatenation", axis=3))
        return result


Block = Callable[[Network, Tensor], Tensor]


def chain(network: Network, x: Tensor) -> Tensor:
    return network.convolution(network.convolution(x, 3), 1)


def branching(network: Network, x: Tensor) -> Tensor:
    both = network.joined(network.convolution(x, 1), network.convolution(x, 3))
    return network.layer("ADD", [x, network.convolution(both, 1)], options("Add"))


def alternating(network: Network, x: Tensor) -> Tensor:
    """The CPU runs every other operator, so there are many command streams."""
    return network.layer("VENDOR_OPERATOR", [network.convolution(x, 3)])


def build(block: Block, operators: int, path: Path) -> Path:
    network = Network()
    x = network.input
    while len(network.graph.table.operators) < operators:
        x = block(network, x)
    network.graph.output(x)
    return network.model.write(path)


def cpu_seconds(model: Path, flags: list[str]) -> float:
    return usage_of(cli.PROGRAM, "compile", model, "-o", model.with_name("compiled.tflite"), *flags).seconds


def main() -> None:
    operators = int(sys.argv[1]) if sys.argv[1:] else 200
    print(f"| model | seconds for {operators} | seconds for {10 * operators} | ratio |")
    for block in (chain, branching, alternating):
        with tempfile.TemporaryDirectory() as folder:
            models = [build(block, count, Path(folder) / f"{count}.tflite") for count in (operators, 10 * operators)]
            few, many = (cpu_seconds(model, sys.argv[2:]) for model in models)
        print(f"| {block.__name__} | {few:.3f} | {many:.3f} | {many / few:.1f} |", flush=True)


if __name__ == "__main__":
    main()
