"""The right value of every tensor: each operator alone, in TFLite Micro where it has the kernel, else in LiteRT."""

import copy
import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ai_edge_litert import schema_py_generated as schema

import runtimes
from arrays import Array
from isolation import PeerFailed, isolated
from model_file import operator_name, write_model


def alone(model: Any, operator: Any) -> tuple[Any, list[int]]:
    """A model of this one operator, and the tensors of the whole model that are its inputs."""
    tensors = model.subgraphs[0].tensors
    operands = [index for index in dict.fromkeys(operator.inputs) if index >= 0]
    fed = [index for index in operands if tensors[index].buffer == 0 and not tensors[index].isVariable]
    used = [*operands, *operator.outputs, *(operator.intermediates or [])]

    def renumbered(indices: Sequence[int]) -> list[int]:
        return [used.index(index) if index >= 0 else index for index in indices]

    single, graph, only = schema.ModelT(), schema.SubGraphT(), copy.copy(operator)
    only.opcodeIndex, only.inputs, only.outputs = 0, renumbered(operator.inputs), renumbered(operator.outputs)
    only.intermediates = renumbered(operator.intermediates or []) or None
    graph.operators, graph.inputs, graph.outputs = [only], renumbered(fed), only.outputs
    graph.tensors = [copy.copy(tensors[index]) for index in used]
    single.version, single.subgraphs = model.version, [graph]
    single.operatorCodes, single.buffers = [model.operatorCodes[operator.opcodeIndex]], [schema.BufferT()]
    for tensor in graph.tensors:
        if tensor.buffer:
            single.buffers.append(model.buffers[tensor.buffer])
            tensor.buffer = len(single.buffers) - 1
    return single, fed


def _micro_is_wrong(model: Any, operator: Any) -> bool:
    """Where TFLite Micro has no kernel for the case, and may answer all the same."""
    tensors, name = model.subgraphs[0].tensors, operator_name(model, operator)
    x, y = tensors[operator.inputs[0]], tensors[operator.outputs[0]]
    if name == "RELU6":  # It ignores the output's quantisation.
        scalings = {(tensor.quantization.scale[0], tensor.quantization.zeroPoint[0]) for tensor in (x, y)}
        if len(scalings) > 1:
            return True
    if name in ("TANH", "LOGISTIC") and x.type == schema.TensorType.INT8 and x.quantization.scale[0] < 2**-28:
        return True  # It shifts by a negative count.
    if name == "STRIDED_SLICE" and operator.builtinOptions.newAxisMask:
        return True
    if name in ("DEPTHWISE_CONV_2D", "TRANSPOSE_CONV") and y.type == schema.TensorType.INT16:
        biases = [index for index in operator.inputs[3 if name == "TRANSPOSE_CONV" else 2 :] if index >= 0]
        return any(tensors[index].type == schema.TensorType.INT32 for index in biases)  # It reads them as int64.
    if name in ("QUANTIZE", "DEQUANTIZE"):
        return False
    return schema.TensorType.UINT8 in (x.type, y.type) or y.type == schema.TensorType.INT64


def _overflows(model: Any, operator: Any) -> bool:
    """Where both peers' C++ has no defined result."""
    tensors, name = model.subgraphs[0].tensors, operator_name(model, operator)
    x, y = tensors[operator.inputs[0]], tensors[operator.outputs[0]]
    if name == "SQUARED_DIFFERENCE":  # The largest square, in output steps, passes 32 bits.
        levels = 2**16 if x.type == schema.TensorType.INT16 else 2**8
        widest = levels * sum(float(tensors[index].quantization.scale[0]) for index in operator.inputs)
        return bool(widest**2 / y.quantization.scale[0] >= 2**30)
    if name == "RELU6" and 6 / float(y.quantization.scale[0]) >= 2**31:  # The upper bound, in steps.
        return True
    if x.type != schema.TensorType.INT16:
        return False
    if name in ("TANH", "LOGISTIC"):  # The multiplier must fit 15 bits, which only their debug builds check.
        return bool(x.quantization.scale[0] * 12288 >= 2**15)
    if name == "EXP":  # Past the largest float, the table is NaN cast to an integer.
        return bool(x.quantization.scale[0] * 2**15 - math.log(y.quantization.scale[0]) > 87)
    if name == "BATCH_MATMUL":  # The scaled sum is cut to 32 bits.
        product = x.quantization.scale[0] * tensors[operator.inputs[1]].quantization.scale[0]
        return bool(max(x.shape[-2:]) * product >= 2 * y.quantization.scale[0])
    if name == "MUL":  # The 31-bit product is shifted left in 32 bits.
        return bool(
            x.quantization.scale[0] * tensors[operator.inputs[1]].quantization.scale[0] >= y.quantization.scale[0]
        )
    if name in ("RELU", "RELU6", "LEAKY_RELU", "ABS", "QUANTIZE"):  # The input is shifted left in 32 bits.
        return bool(x.quantization.scale[0] / y.quantization.scale[0] >= 2**15)
    return False


def _evaluate(model: Any, operator: Any, values: dict[int, Array]) -> list[Array]:
    if _overflows(model, operator):
        raise PeerFailed(f"{operator_name(model, operator)}: the peers overflow")
    single, fed = alone(model, operator)
    data = write_model(single)
    inputs = [values[index] for index in fed]
    if not _micro_is_wrong(model, operator):
        with suppress(PeerFailed):
            return runtimes.micro(data, inputs)
    try:
        return runtimes.litert(data, inputs)
    except PeerFailed as failure:
        raise PeerFailed(f"{operator_name(model, operator)} {inputs[0].dtype}: {failure}") from None


def _evaluate_all(model: Any, inputs: Sequence[Array]) -> dict[int, Array]:
    graph = model.subgraphs[0]
    values = dict(zip(graph.inputs, inputs, strict=True))
    for operator in graph.operators:
        values.update(zip(operator.outputs, _evaluate(model, operator, values), strict=True))
    return values


def reference_values(model: Any, inputs: Sequence[Array]) -> dict[int, Array]:
    """By tensor index. Raises PeerFailed if neither peer runs one of the operators."""
    with suppress(PeerFailed):
        return isolated(lambda: _evaluate_all(model, inputs))
    # Slower, with a process for each call, so that LiteRT gets its turn where TFLite Micro aborts.
    return _evaluate_all(model, inputs)
