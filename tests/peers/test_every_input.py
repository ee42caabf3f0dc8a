"""Functions of one or two values, on every possible input and many scales.

Whether a multiplier is worked out in float or in double changes about one result in 10,000, which random tensors miss.
"""

from itertools import islice

import numpy as np
import pytest

import cli
from arrays import assert_same
from model_builder import ModelBuilder, options
from model_file import read_model
from reference import reference_values

SCALES = 8
EIGHT_BIT = ("int8", "uint8")
UNARY = [
    *[(name, dtype) for name in ("RELU", "LEAKY_RELU", "QUANTIZE") for dtype in (*EIGHT_BIT, "int16")],
    *[(name, dtype) for name in ("RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "HARD_SWISH", "GELU") for dtype in EIGHT_BIT],
    *[(name, dtype) for name in ("ABS", "EXP", "LOG", "RSQRT") for dtype in ("int8", "int16")],
    *[(name, dtype) for name in ("LOGISTIC", "TANH") for dtype in (*EIGHT_BIT, "int16")],
    ("ELU", "int8"),
]
BINARY = [
    *[(name, dtype) for name in ("ADD", "SUB", "MUL", "PRELU") for dtype in EIGHT_BIT],
    *[(name, "int16") for name in ("ADD", "SUB", "MUL", "SQUARED_DIFFERENCE")],
    ("SQUARED_DIFFERENCE", "int8"),
]


def every_value(dtype):
    limits = np.iinfo(dtype)
    return np.arange(limits.min, limits.max + 1).astype(dtype)


def quantization(random, dtype):
    limits = np.iinfo(dtype)
    scale = float(random.uniform(4, 16)) / (limits.max - limits.min)
    return scale, 0 if dtype == "int16" else int(random.integers(limits.min, limits.max))


def output_quantization(random, name, dtype):
    limits = np.iinfo(dtype)
    if name in ("LOGISTIC", "TANH") and dtype == "int16":
        return 2**-15, 0
    if name == "LOG":  # Wide enough for the logarithm of one step.
        scale, zero_point = quantization(random, dtype)
        return 6 * scale, zero_point
    if name == "LOGISTIC":
        return 2**-8, limits.min
    if name == "TANH":
        return 2**-7, limits.min + 128
    return quantization(random, dtype)


def check(builder, inputs, tmp_path, compiled):
    path = builder.write(tmp_path / "model.tflite")
    model = read_model(path.read_bytes())
    reference = reference_values(model, inputs)
    expected = [reference[index] for index in model.subgraphs[0].outputs]
    assert_same(cli.run(path, inputs), expected)
    compilation = compiled(path)
    assert compilation.report["cpu_operators"] == 0
    assert_same(cli.run(compilation.path, inputs), expected)


@pytest.mark.parametrize(("name", "dtype"), UNARY)
def test_a_function_of_one_value(name, dtype, tmp_path, compiled):
    random = np.random.default_rng(1)
    builder = ModelBuilder()
    graph = builder.main
    inputs = []
    for index in range(SCALES):
        scale, zero_point = quantization(random, dtype)
        values = every_value(dtype).reshape(1, 16, -1, 16)
        inputs.append(np.maximum(values, zero_point) if name == "RSQRT" else values)
        x = graph.input(values.shape, dtype, scale, zero_point)
        y = graph.tensor(values.shape, dtype, *output_quantization(random, name, dtype))
        settings = {
            "LEAKY_RELU": options("LeakyRelu", alpha=float(random.uniform(-1.5, 1.5))),
            "GELU": options("Gelu", approximate=index % 2 == 0),
        }
        graph.operator(name, [x], [y], settings.get(name))
        graph.output(y)
    check(builder, inputs, tmp_path, compiled)


@pytest.mark.parametrize(("name", "dtype"), BINARY)
def test_a_function_of_two_values(name, dtype, tmp_path, compiled):
    random = np.random.default_rng(2)
    builder = ModelBuilder()
    graph = builder.main
    values = every_value(dtype)
    # For 16 bits, every value of each input, though not every pair.
    pair = (values, random.permutation(values)) if dtype == "int16" else np.meshgrid(values, values)
    pair = [side.reshape(1, 64, 64, 16) for side in pair]
    for _ in range(SCALES):
        operands = [graph.input(side.shape, dtype, *quantization(random, dtype)) for side in pair]
        scale, zero_point = quantization(random, dtype)
        y = graph.tensor(pair[0].shape, dtype, 4 * scale, zero_point)
        graph.operator(name, operands, [y], options(name.title()) if name in ("ADD", "SUB", "MUL") else None)
        graph.output(y)
    check(builder, pair * SCALES, tmp_path, compiled)


def telling_scales(random, products):
    """Three scales that round some product one way if they are multiplied in float, and another in double."""
    while True:
        first, second, output = random.uniform([0.01, 0.01, 0.05], [0.03, 0.03, 0.1]).astype(np.float32)
        ratios = np.array([float(first * second), float(first) * float(second)]) / float(output)
        # Rounding twice moves each tie by half a unit of the first rounding.
        nudge = 2.0 ** (np.floor(np.log2(ratios[0])))
        for tie in (0.5, 0.5 + nudge):
            if np.any(np.diff(np.floor(np.outer(products[products * ratios[0] < 120], ratios) + tie))):
                yield float(first), float(second), float(output)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        *[(name, dtype) for name in ("FULLY_CONNECTED", "MUL", "PRELU") for dtype in EIGHT_BIT],
        ("BATCH_MATMUL", "int8"),
        ("CONV_2D", "uint8"),
    ],
)
def test_a_product_with_one_scale_for_all_weights(name, dtype, tmp_path, compiled):
    builder = ModelBuilder()
    graph = builder.main
    values = every_value(dtype).reshape((256, 1, 1, 1) if name == "CONV_2D" else (256, 1))
    values = np.repeat(values, 256, axis=1) if name in ("MUL", "PRELU") else values
    middle = np.iinfo(dtype).min + 128
    products = np.unique(np.outer(np.arange(128), np.arange(128)))
    for scales in islice(telling_scales(np.random.default_rng(3), products), 2 * SCALES):
        x = graph.input(values.shape, dtype, scales[0], middle)
        weights = graph.constant(
            np.ascontiguousarray(values.T) if name in ("MUL", "PRELU") else values, scales[1], middle
        )
        y = graph.tensor((*values.shape[:-1], 256), dtype, scales[2], middle)
        bias = graph.constant(np.zeros(256, np.int32), scales[0] * scales[1])
        if name == "BATCH_MATMUL":
            graph.operator(name, [x, weights], [y], options("BatchMatMul", adjY=True))
        elif name in ("MUL", "PRELU"):
            graph.operator(name, [x, weights], [y], options("Mul") if name == "MUL" else None)
        elif name == "CONV_2D":
            graph.operator(name, [x, weights, bias], [y], options("Conv2D", strideW=1, strideH=1))
        else:
            graph.operator(name, [x, weights, bias], [y], options("FullyConnected"))
        graph.output(y)
    check(builder, [values] * 2 * SCALES, tmp_path, compiled)
