"""Elementwise operators, softmax and reductions."""

import math

import numpy as np

from generator.draft import Draft, span, steps
from model_builder import Tensor, options
from model_file import TENSOR_TYPES


def _fixed_range(draft: Draft, x: Tensor, *, signed: bool) -> Tensor:
    """The output that TFLite prescribes for values from 0 or -1 to 1."""
    if x.dtype == "int16":
        return draft.graph.tensor(x.shape, x.dtype, 1 / 32768)
    zero_point = (0 if signed else -128) + (128 if x.dtype == "uint8" else 0)
    return draft.graph.tensor(x.shape, x.dtype, 1 / 128 if signed else 1 / 256, zero_point)


def _broadcast_shape(draft: Draft, x: Tensor) -> list[int]:
    if draft.chance(0.5):
        return list(x.shape)
    shape = [1 if draft.chance(0.5) else size if size > 1 else draft.between(1, 3) for size in x.shape]
    return shape[draft.between(0, len(shape)) if draft.chance(0.4) else 0 :]


def binary(draft: Draft, name: str) -> None:
    x, selects = draft.operand(), name in ("MINIMUM", "MAXIMUM")
    y = draft.partner(x, _broadcast_shape(draft, x), same_scale=selects or draft.chance(0.1))
    shape, total = np.broadcast_shapes(x.shape, y.shape), span(x) + span(y)
    width = {"MUL": span(x) * span(y) / 2, "SQUARED_DIFFERENCE": total**2 / 3}.get(name, total)
    output = draft.like(x, shape) if selects else draft.result(shape, width)
    table = options(name.title(), fusedActivationFunction=draft.activation()) if len(name) == 3 else None
    draft.add(name, draft.one_of([[x, y], [x, y], [y, x]]), output, table)


def multiply_then_maximum(draft: Draft) -> None:
    """How some converters write a leaky ReLU or an absolute value."""
    x, alpha = draft.operand(), draft.one_of([0.1, 0.2, 0.5, -1, -0.3, 1.5])
    zero_point = 128 if x.dtype == "uint8" else 0
    level = draft.one_of([1, 100, 127])
    value = np.array(zero_point + math.copysign(level, alpha), x.dtype)
    product = draft.like(x)
    draft.graph.operator(
        "MUL", [x, draft.graph.constant(value, abs(alpha) / level, zero_point)], [product], options("Mul")
    )
    draft.add("MAXIMUM", draft.one_of([[x, product], [product, x]]), draft.like(x))


def prelu(draft: Draft) -> None:
    x = draft.operand(2, 3, 4)
    shape = draft.one_of([x.shape[-1:], (1,) * (len(x.shape) - 2) + x.shape[-1:], x.shape[1:], (1,)])
    dtype = "int8" if x.dtype == "int16" else x.dtype  # as with weights
    values = draft.values(shape, dtype)
    if draft.chance(0.2):
        values[...] = values.flat[0]
    alpha = draft.graph.constant(values, draft.scale_near(1.5 / steps(dtype)), draft.zero_point(dtype))
    draft.add("PRELU", [x, alpha], draft.result(x.shape, span(x)))


def unary(draft: Draft, name: str) -> None:
    x = draft.operand()
    width = {"RELU6": 10, "RELU_N1_TO_1": 2, "RELU_0_TO_1": 2, "EXP": math.exp(min(span(x) / 2, 5))}.get(name, span(x))
    table = None
    if name == "LEAKY_RELU":
        table = options("LeakyRelu", alpha=draft.one_of([0.01, 0.1, 0.25, 0, 1, draft.random.uniform(-2, 3)]))
    elif name == "GELU":
        table = options("Gelu", approximate=draft.chance(0.5))
    draft.add(name, [x], draft.like(x) if draft.chance(0.35) else draft.result(x.shape, width), table)


def of_positive_values(draft: Draft, name: str) -> None:
    x = draft.operand()
    x = draft.add("RELU", [x], draft.like(x))
    draft.add(name, [x], draft.result(x.shape, 16 if name == "LOG" else 8 / math.sqrt(span(x))))


def sigmoid(draft: Draft, name: str) -> None:
    x = draft.operand()
    draft.add(name, [x], _fixed_range(draft, x, signed=name == "TANH"))


def softmax(draft: Draft) -> None:
    x = draft.operand()
    if x.dtype == "int8" and draft.chance(0.15):
        y = draft.graph.tensor(x.shape, "int16", 1 / 65536, -32768)
    else:
        y = _fixed_range(draft, x, signed=False)
    draft.graph.operator("SOFTMAX", [x], [y], options("Softmax", beta=draft.one_of([1, 1, draft.scale_near(1)])))
    if y.dtype == x.dtype:
        draft.operands.append(y)


def requantise(draft: Draft) -> None:
    """The rest of the graph takes the new type."""
    x = draft.operand()
    draft.dtype = draft.one_of([x.dtype, "int8", *(["int16", "uint8"] if x.dtype == "int8" else [])])
    draft.add("QUANTIZE", [x], draft.result(x.shape, span(x)))


def reduction(draft: Draft, name: str) -> None:
    x, keep = draft.operand(), draft.chance(0.5)
    rank = len(x.shape)
    axes = [1, 2] if rank == 4 and draft.chance(0.4) else [draft.axis(rank) for _ in range(draft.between(1, 3))]
    reduced = {axis % rank for axis in axes}
    shape = [1 if axis in reduced else size for axis, size in enumerate(x.shape) if keep or axis not in reduced]
    count = math.prod(x.shape) // math.prod(shape)
    if name in ("REDUCE_MAX", "REDUCE_MIN") or draft.chance(0.25):
        y = draft.like(x, shape)
    else:
        y = draft.result(shape, span(x) * (count**0.75 if name == "SUM" else 0.7))
    draft.add(name, [x, draft.graph.integers(axes)], y, options("Reducer", keepDims=keep))


def argmax(draft: Draft) -> None:
    x, dtype = draft.operand(), draft.one_of(["int32", "int32", "int64"])
    axis = -1 if draft.chance(0.7) else draft.axis(len(x.shape))
    y = draft.graph.tensor(np.delete(x.shape, axis).tolist(), dtype)
    draft.add("ARG_MAX", [x, draft.graph.integers(axis)], y, options("ArgMax", outputType=TENSOR_TYPES[dtype]))


def float_island(draft: Draft) -> None:
    x = draft.operand()
    real = draft.add("DEQUANTIZE", [x], draft.graph.tensor(x.shape, "float32"))
    negated = draft.add("NEG", [real], draft.graph.tensor(x.shape, "float32"))
    draft.add("QUANTIZE", [negated], draft.result(x.shape, span(x)))
