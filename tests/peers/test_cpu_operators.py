"""Operators that stay on the CPU: simulated as the peers run them, and exported so that the peers still do."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import cli
import corpus
from arrays import Array, assert_same
from model_builder import ModelBuilder, options
from model_file import TENSOR_TYPES, operator_names, read_model
from runtimes import litert, micro

RANDOM = np.random.default_rng(7)


@dataclass
class Operand:
    values: Array
    scale: float | list[float] | None = None
    zero_point: int = 0
    constant: bool = False


@dataclass
class Single:
    """A model of one operator."""

    operator: str
    inputs: list[Operand]
    output: tuple[Any, ...]  # the shape and the type, then perhaps the scale and the zero point
    options: Any = None
    peer: Callable[[bytes, list[Array]], list[Array]] = micro

    def __str__(self) -> str:
        return f"{self.operator.lower()}-{self.inputs[0].values.dtype}-{self.output[1]}"

    @property
    def values(self) -> list[Array]:
        return [operand.values for operand in self.inputs if not operand.constant]

    def write(self, path: Path) -> Path:
        model = ModelBuilder()
        graph = model.main
        inputs = [
            graph.constant(operand.values, operand.scale, operand.zero_point)
            if operand.constant
            else graph.input(operand.values.shape, operand.values.dtype.name, operand.scale, operand.zero_point)
            for operand in self.inputs
        ]
        output = graph.tensor(*self.output)
        graph.operator(self.operator, inputs, [output], self.options, version=2 if "BROADCAST" in self.operator else 1)
        graph.output(output)
        return model.write(path)


def reals(*shape: int, low: float = -4, high: float = 4) -> Operand:
    return Operand(RANDOM.uniform(low, high, shape).astype("float32"))


def integers(*shape: int, low: int = -9, high: int = 9, dtype: str = "int32") -> Operand:
    return Operand(RANDOM.integers(low, high + 1, shape).astype(dtype))


def flags(*shape: int) -> Operand:
    return integers(*shape, low=0, high=1, dtype="bool")


def steps(*shape: int, scale: float = 0.05, zero_point: int = -7, dtype: str = "int8") -> Operand:
    limits = np.iinfo(dtype)
    return Operand(integers(*shape, low=limits.min, high=limits.max, dtype=dtype).values, scale, zero_point)


def given(values: Any, dtype: str = "int32") -> Operand:
    return Operand(np.asarray(values, dtype))


def fixed(values: Any) -> Operand:
    return Operand(np.asarray(values, "int32"), constant=True)


def conversions() -> Iterator[Single]:
    for dtype, zero_point in [("int8", -7), ("uint8", 100), ("int16", 0)]:
        yield Single("DEQUANTIZE", [steps(300, zero_point=zero_point, dtype=dtype)], ([300], "float32"))
    by_row = Operand(steps(3, 5).values, [0.1, 0.02, 3])
    yield Single("DEQUANTIZE", [by_row], ([3, 5], "float32"), peer=litert)
    for halves in [[0, 1.5, -65504, np.inf], [6e-8, -3e-6, 6.2e-5, 0]]:
        yield Single("DEQUANTIZE", [given(halves, "float16")], ([4], "float32"), peer=litert)
    yield Single("CAST", [reals(40, low=-120, high=120)], ([40], "int8"))
    yield Single("CAST", [integers(40, low=-70000, high=70000)], ([40], "int16"))
    yield Single("CAST", [steps(40)], ([40], "float32"))
    yield Single("CAST", [flags(40)], ([40], "int32"))
    yield Single("CAST", [given([0, 0.25, -3, 256], "float32")], ([4], "bool"), peer=litert)


def gathers() -> Iterator[Single]:
    def indices(*shape: int) -> Operand:
        return integers(*shape, low=0, high=2)

    yield Single("GATHER", [reals(3, 4), indices(2, 5)], ([2, 5, 4], "float32"), options("Gather"))
    yield Single("GATHER", [steps(2, 4, 3), indices()], ([2, 4], "int8", 0.05, -7), options("Gather", axis=-1))
    batched = options("Gather", axis=2, batchDims=1)
    yield Single("GATHER", [reals(2, 4, 3, 2), indices(2, 5)], ([2, 4, 5, 2], "float32"), batched)
    yield Single("GATHER_ND", [steps(3, 4, 5), indices(6, 2)], ([6, 5], "int8", 0.05, -7))
    yield Single("EMBEDDING_LOOKUP", [indices(5), reals(3, 2, 4)], ([5, 2, 4], "float32"))
    yield Single("EMBEDDING_LOOKUP", [indices(5), steps(3, 4, zero_point=0)], ([5, 4], "float32"))


def blocks() -> Iterator[Single]:
    int8 = ("int8", 0.05, -7)
    yield Single("DEPTH_TO_SPACE", [steps(2, 2, 3, 18)], ([2, 6, 9, 2], *int8), options("DepthToSpace", blockSize=3))
    yield Single("SPACE_TO_DEPTH", [steps(2, 4, 6, 3)], ([2, 2, 3, 12], *int8), options("SpaceToDepth", blockSize=2))
    block = [fixed([2, 3]), fixed([[1, 0], [0, 2]])]
    yield Single("SPACE_TO_BATCH_ND", [reals(2, 5, 4, 3), *block], ([12, 3, 2, 3], "float32"), peer=litert)
    yield Single("SPACE_TO_BATCH_ND", [steps(2, 5, 4, 3), *block], ([12, 3, 2, 3], *int8), peer=litert)
    yield Single("BATCH_TO_SPACE_ND", [steps(12, 3, 2, 3), *block], ([2, 5, 4, 3], *int8))
    line = [fixed([4]), fixed([[2, 1]])]
    yield Single("SPACE_TO_BATCH_ND", [steps(1, 9, 3), *line], ([4, 3, 3], *int8), peer=litert)
    yield Single("BATCH_TO_SPACE_ND", [reals(4, 3, 3), *line], ([1, 9, 3], "float32"))


def shapes() -> Iterator[Single]:
    yield Single("SHAPE", [steps(2, 5, 3)], ([3], "int32"), options("Shape", outType=TENSOR_TYPES["int32"]))
    yield Single("ZEROS_LIKE", [steps(2, 5)], ([2, 5], "int8", 0.05, -7))
    yield Single("FILL", [fixed([2, 3]), reals()], ([2, 3], "float32"))
    yield Single("FILL", [given([2, 3]), integers()], ([2, 3], "int32"), peer=litert)
    yield Single("BROADCAST_TO", [steps(3, 1), fixed([2, 3, 4])], ([2, 3, 4], "int8", 0.05, -7))
    yield Single("RANGE", [given(9), given(-2), given(-3)], ([4], "int32"), peer=litert)
    yield Single("RANGE", [given(value, "float32") for value in (0.5, 2, 0.2)], ([8], "float32"), peer=litert)


def arithmetic() -> Iterator[Single]:
    divisors = given([-4, -1, 3, 7])
    yield Single("DIV", [reals(5, 4), reals(4)], ([5, 4], "float32"), options("Div", fusedActivationFunction=3))
    yield Single("DIV", [integers(9, 1), divisors], ([9, 4], "int32"), options("Div"))
    every = np.arange(-128, 128).astype("int8")
    for scale in [0.004, 0.03]:
        operands = [Operand(every[:, None], 0.05, -7), Operand(every[every != 20], 0.02, 20)]
        yield Single("DIV", operands, ([256, 255], "int8", scale, 3), options("Div"))
    for name in ["FLOOR_DIV", "FLOOR_MOD"]:
        yield Single(name, [reals(9, 4), reals(4)], ([9, 4], "float32"))
        yield Single(name, [integers(9, 1), divisors], ([9, 4], "int32"), peer=litert)
    yield Single("POW", [reals(9, 4, low=0), reals(4)], ([9, 4], "float32"), peer=litert)
    yield Single("POW", [integers(9, 1), given([0, 1, 2, 7])], ([9, 4], "int32"), peer=litert)
    yield Single("ADD_N", [reals(20) for _ in range(3)], ([20], "float32"))
    yield Single("ADD_N", [steps(500) for _ in range(3)], ([500], "int8", 0.11, 4))
    yield Single("REDUCE_PROD", [integers(2, 3, 4), fixed([-1, 0])], ([3], "int32"), options("Reducer"), litert)
    kept = options("Reducer", keepDims=True)
    yield Single("REDUCE_PROD", [reals(2, 3, 4), fixed([1])], ([2, 1, 4], "float32"), kept, litert)
    for name in ["REDUCE_ALL", "REDUCE_ANY"]:
        yield Single(name, [flags(20, 2), fixed([1])], ([20], "bool"), options("Reducer"), litert)


def logic() -> Iterator[Single]:
    for name in ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]:
        yield Single(name, [integers(9, 1), integers(9)], ([9, 9], "bool"))
        yield Single(name, [steps(60, 1, scale=0.002), steps(60, scale=0.0013, zero_point=9)], ([60, 60], "bool"))
    yield Single("LESS", [reals(20), reals()], ([20], "bool"))
    yield Single("LOGICAL_AND", [flags(5, 1), flags(6)], ([5, 6], "bool"))
    yield Single("LOGICAL_OR", [flags(20), flags(20)], ([20], "bool"))
    yield Single("LOGICAL_NOT", [flags(20)], ([20], "bool"))
    yield Single("SELECT", [flags(6), reals(6, 6), reals(6, 6)], ([6, 6], "float32"), peer=litert)
    yield Single("SELECT_V2", [flags(6), steps(6, 6), steps(6, 1)], ([6, 6], "int8", 0.05, -7))


def normalizations() -> Iterator[Single]:
    yield Single("LOG_SOFTMAX", [reals(4, 9)], ([4, 9], "float32"))
    yield Single("L2_NORMALIZATION", [reals(4, 9)], ([4, 9], "float32"), options("L2Norm"))
    for length, scale in [(2, 0.01), (10, 0.05), (10, 0.125), (300, 0.003), (7, 0.9)]:
        shape = [30000 // length, length]
        yield Single("LOG_SOFTMAX", [steps(*shape, scale=scale)], (shape, "int8", 1 / 16, 127))
        yield Single("L2_NORMALIZATION", [steps(*shape)], (shape, "int8", 1 / 128, 0), options("L2Norm"))
    tiny = Operand(integers(200, 3, low=-1, high=1, dtype="int8").values, 0.1)
    yield Single("L2_NORMALIZATION", [tiny], ([200, 3], "int8", 1 / 128, 0), options("L2Norm"))


GROUPS = [conversions, gathers, blocks, shapes, arithmetic, logic, normalizations]


@pytest.mark.parametrize("case", [case for group in GROUPS for case in group()], ids=str)
def test_operator_equals_its_peer_before_and_after_export(case: Single, tmp_path: Path) -> None:
    source, compiled = case.write(tmp_path / "source.tflite"), tmp_path / "compiled.tflite"
    expected = case.peer(source.read_bytes(), case.values)
    assert_same(cli.run(source, case.values), expected, "the source")
    cli.compile_to(source, compiled)
    assert_same(cli.run(compiled, case.values), expected, "the compiled file")
    assert_same(case.peer(compiled.read_bytes(), case.values), expected, "the compiled file in the peer")
    assert not cli.report("verify", source, *cli.input_flags(case.values, tmp_path))["not_checked"]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (Single("GATHER", [reals(3), given([3])], ([1], "float32"), options("Gather")), "index 3 lies outside"),
        (Single("DIV", [given([1]), given([0])], ([1], "int32"), options("Div")), "divides by zero"),
        (Single("FILL", [given([4]), reals()], ([3], "float32")), r"given the shape \[4\]"),
        (Single("CAST", [given([1e20], "float32")], ([1], "int32")), "does not fit i32"),
    ],
    ids=str,
)
def test_values_without_a_result_are_refused(case: Single, message: str, tmp_path: Path) -> None:
    with pytest.raises(cli.CommandFailed, match=message):
        cli.run(case.write(tmp_path / "model.tflite"), case.values)


def test_operands_computed_from_a_shape_count_as_constants(tmp_path: Path) -> None:
    model = ModelBuilder()
    graph = model.main
    x = graph.input([1, 3, 4, 2], "int8", 0.05, -7)
    shape, repeats = graph.tensor([4], "int32"), graph.tensor([4], "int32")
    y = graph.tensor([1, 6, 4, 2], "int8", 0.05, -7)
    graph.operator("SHAPE", [x], [shape], options("Shape", outType=TENSOR_TYPES["int32"]))
    graph.operator("SUB", [shape, graph.integers([0, 1, 3, 1])], [repeats], options("Sub"))
    graph.operator("TILE", [x, repeats], [y])
    graph.output(y)
    source, compiled = model.write(tmp_path / "source.tflite"), tmp_path / "compiled.tflite"
    cli.compile_to(source, compiled)
    assert operator_names(read_model(compiled.read_bytes())) == ["ethos-u"]
    inputs = [steps(*x.shape).values]
    for form in (source, compiled):
        assert_same(cli.run(form, inputs), litert(source.read_bytes(), inputs))
    assert cli.report("verify", source)["exact"]


@pytest.mark.parametrize("case", corpus.select("computed_reshape_int8"))
def test_shape_arithmetic_leaves_nothing_on_the_cpu(case: corpus.Case, tmp_path: Path) -> None:
    compiled = tmp_path / "compiled.tflite"
    cli.compile_to(case.model, compiled)
    assert operator_names(read_model(compiled.read_bytes())) == ["ethos-u"]
    assert_same(cli.run(compiled, case.inputs), case.expected)
