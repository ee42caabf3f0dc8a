"""Reads and writes .tflite files with LiteRT's own schema, so that nothing here shares npuscope's view of them."""

from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from arrays import Array

TENSOR_TYPES = {name.lower(): code for name, code in vars(schema.TensorType).items() if name.isupper()}
_TYPE_NAMES: dict[int, str] = {code: name for name, code in TENSOR_TYPES.items()}
_OPERATOR_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


def read_model(data: bytes) -> Any:
    return schema.ModelT.InitFromPackedBuf(data, 0)


def load_model(path: Path) -> Any:
    return read_model(path.read_bytes())


def write_model(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def operator_name(model: Any, operator: Any) -> str:
    code = model.operatorCodes[operator.opcodeIndex]
    builtin = max(code.builtinCode, code.deprecatedBuiltinCode)
    return str(code.customCode.decode()) if code.customCode else _OPERATOR_NAMES.get(builtin, str(builtin))


def operator_names(model: Any) -> list[str]:
    return [operator_name(model, operator) for graph in model.subgraphs for operator in graph.operators or []]


def buffer_bytes(model: Any, index: int) -> bytes:
    data = model.buffers[index].data
    return b"" if data is None else bytes(data)


def element_type(tensor: Any) -> np.dtype[Any]:
    return np.dtype(_TYPE_NAMES[tensor.type])


def constant_values(model: Any, tensor: Any) -> Array:
    return np.frombuffer(buffer_bytes(model, tensor.buffer), element_type(tensor)).reshape(tensor.shape)


def metadata(model: Any) -> list[tuple[str, bytes]]:
    return [(entry.name.decode(), buffer_bytes(model, entry.buffer)) for entry in model.metadata or []]


def cpu_operator_names(model: Any) -> list[str]:
    return [name for name in operator_names(model) if name != "ethos-u"]


def npu_operators(model: Any) -> list[Any]:
    return [operator for operator in model.subgraphs[0].operators if operator_name(model, operator) == "ethos-u"]
