"""Prints how time and peak memory grow from an int8 model to ten copies of it, for each command.

The copies have weights of their own. They stand side by side, or in a chain where each waits for the one before.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "peers"))

import cli
from model_builder import ModelBuilder, Tensor, options
from model_file import buffer_bytes, element_type, load_model, operator_name
from usage import Usage, usage_of

COPIES = 10
WEIGHTED = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV")


def add_copy(model: ModelBuilder, path: Path, number: int) -> tuple[Tensor, list[Tensor]]:
    """Returns the copy's one input and its outputs."""
    source = load_model(path)
    graph, first = source.subgraphs[0], len(model.main.table.tensors)
    weights = {op.inputs[1] for op in graph.operators if operator_name(source, op) in WEIGHTED}
    for index, tensor in enumerate(graph.tensors):
        data = np.frombuffer(buffer_bytes(source, tensor.buffer), np.uint8)
        tensor.buffer = model.buffer(np.roll(data, number if index in weights else 0).tobytes()) if data.size else 0
        tensor.name = f"{number}/".encode() + (tensor.name or b"")
        model.main.table.tensors.append(tensor)
    for op in graph.operators:
        op.opcodeIndex = model.operator_code(operator_name(source, op), source.operatorCodes[op.opcodeIndex].version)
        op.inputs, op.outputs = ([-1 if i < 0 else first + i for i in part] for part in (op.inputs, op.outputs))
        model.main.table.operators.append(op)

    def described(index: int) -> Tensor:
        table = graph.tensors[index]
        scale, zero_point = float(table.quantization.scale[0]), int(table.quantization.zeroPoint[0])
        return Tensor(first + index, tuple(table.shape), element_type(table).name, scale, zero_point)

    [x] = graph.inputs
    return described(x), [described(y) for y in graph.outputs]


def link(model: ModelBuilder, previous: Tensor, start: Tensor, x: Tensor) -> None:
    """Makes `x` the sum of the model's input and one element of the previous copy's output."""
    graph, rank = model.main, len(previous.shape)
    one = graph.tensor([1] * rank, previous.dtype, previous.scale, previous.zero_point)
    graph.operator("SLICE", [previous, graph.integers([0] * rank), graph.integers([1] * rank)], [one])
    graph.operator("ADD", [start, one], [x], options("Add"))


def build(source: Path, copies: int, chained: bool, path: Path) -> Path:
    model = ModelBuilder()
    graph = model.main
    start, outputs = add_copy(model, source, 0)
    graph.table.inputs.append(start.index)
    for number in range(1, copies):
        before, graph.table.operators = graph.table.operators, []
        x, next_outputs = add_copy(model, source, number)
        own, graph.table.operators = graph.table.operators, before
        if chained:
            link(model, outputs.pop(0), start, x)
        else:
            graph.table.inputs.append(x.index)
        graph.table.operators += own
        outputs = next_outputs + outputs
    graph.output(*outputs)
    return model.write(path)


def commands(model: Path) -> dict[str, list[cli.Argument]]:
    folder, compiled = model.parent, model.with_name("compiled.tflite")
    table = load_model(model).subgraphs[0]
    random = np.random.default_rng(0)
    inputs = cli.input_flags(
        [random.integers(-128, 128, table.tensors[i].shape, np.int8) for i in table.inputs], folder
    )
    return {
        "info": ["info", model],
        "compile": ["compile", model, "-o", compiled],
        "run": ["run", model, *inputs, "--output-dir", folder],
        "run, compiled": ["run", compiled, *inputs, "--output-dir", folder],
        "verify": ["verify", model],
        "check": ["check", compiled],
        "estimate": ["estimate", compiled],
        "compare": ["compare", model, compiled],
        **{f"export to {to}": ["export", model, "--to", to, "-o", folder / to] for to in ("tosa", "mlir", "c", "html")},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for the models")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        columns = []
        for name, copies, chained in (("one", 1, False), ("beside", COPIES, False), ("chain", COPIES, True)):
            folder = (arguments.keep or Path(scratch)) / name
            folder.mkdir(parents=True, exist_ok=True)
            columns.append(commands(build(arguments.model, copies, chained, folder / "model.tflite")))

        def measured(command: list[cli.Argument]) -> Usage:
            return usage_of(cli.PROGRAM, *command, "--threads", 1, runs=arguments.runs)

        print("| command | seconds | MiB | side by side: time | memory | in a chain: time | memory |")
        for name in columns[0]:
            one, *tens = (measured(column[name]) for column in columns)
            ratios = " | ".join(
                f"{ten.seconds / one.seconds:.1f} | {ten.kibibytes / one.kibibytes:.1f}" for ten in tens
            )
            print(f"| {name} | {one.seconds:.2f} | {one.kibibytes / 1024:.0f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
