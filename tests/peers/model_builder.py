"""Builds .tflite files.

model = ModelBuilder()
graph = model.main
x = graph.input([1, 8], "int8", scale=0.1, zero_point=3)
y = graph.tensor([1, 8], "int8", scale=1 / 256, zero_point=-128)
graph.operator("SOFTMAX", [x], [y], options("Softmax", beta=1.0))
graph.output(y)
model.write(path)
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from arrays import Array
from model_file import TENSOR_TYPES, write_model

Scale = float | Sequence[float] | Array | None


@dataclass(frozen=True)
class Tensor:
    index: int
    shape: tuple[int, ...]
    dtype: str
    scale: float  # the first, as the file rounds it; 0 without quantisation
    zero_point: int


def options(kind: str, **fields: Any) -> Any:
    """An operator's options, with the schema's field names: options("Conv2D", strideW=2)."""
    table = getattr(schema, f"{kind}OptionsT")()
    for name, value in fields.items():
        if not hasattr(table, name):
            raise AttributeError(f"{kind}Options has no field {name}")
        setattr(table, name, value)
    return table


class GraphBuilder:
    def __init__(self, model: "ModelBuilder", index: int, name: str) -> None:
        self.model = model
        self.index = index
        self.table = schema.SubGraphT()
        self.table.name = name
        self.table.tensors, self.table.operators, self.table.inputs, self.table.outputs = [], [], [], []

    def tensor(
        self,
        shape: Sequence[int],
        dtype: str,
        scale: Scale = None,
        zero_point: int = 0,
        *,
        axis: int = 0,
        name: str | None = None,
        variable: bool = False,
    ) -> Tensor:
        """Several scales run along `axis`, and share the zero point."""
        index = len(self.table.tensors)
        table = schema.TensorT()
        table.name = f"t{index}" if name is None else name
        table.shape = [int(size) for size in shape]
        table.type = TENSOR_TYPES[dtype]
        table.isVariable = variable
        scales = np.atleast_1d(np.asarray(0 if scale is None else scale, np.float32))
        if scale is not None:
            table.quantization = schema.QuantizationParametersT()
            table.quantization.scale = scales
            table.quantization.zeroPoint = np.full(len(scales), zero_point, np.int64)
            table.quantization.quantizedDimension = axis
        self.table.tensors.append(table)
        return Tensor(index, tuple(table.shape), dtype, float(scales[0]), zero_point)

    def input(
        self, shape: Sequence[int], dtype: str, scale: Scale = None, zero_point: int = 0, *, name: str | None = None
    ) -> Tensor:
        tensor = self.tensor(shape, dtype, scale, zero_point, name=name)
        self.table.inputs.append(tensor.index)
        return tensor

    def constant(self, values: Array, scale: Scale = None, zero_point: int = 0, *, axis: int = 0) -> Tensor:
        tensor = self.tensor(values.shape, values.dtype.name, scale, zero_point, axis=axis)
        self.table.tensors[tensor.index].buffer = self.model.buffer(values.tobytes())
        return tensor

    def integers(self, values: Any) -> Tensor:
        """An int32 constant, such as a shape or an axis."""
        return self.constant(np.asarray(values, np.int32))

    def operator(
        self,
        name: str,
        inputs: Sequence[Tensor | None],
        outputs: Sequence[Tensor],
        builtin_options: Any = None,
        *,
        intermediates: Sequence[Tensor] = (),
        custom_options: bytes | None = None,
        version: int = 1,
    ) -> None:
        """A name that is not a builtin operator's makes a custom operator. None is an omitted input."""
        table = schema.OperatorT()
        table.opcodeIndex = self.model.operator_code(name, version)
        table.inputs = [-1 if tensor is None else tensor.index for tensor in inputs]
        table.outputs = [tensor.index for tensor in outputs]
        table.intermediates = [tensor.index for tensor in intermediates] or None
        if custom_options is not None:
            table.customOptions = np.frombuffer(custom_options, np.uint8)
        if builtin_options is not None:
            table.builtinOptionsType = getattr(schema.BuiltinOptions, type(builtin_options).__name__.removesuffix("T"))
            table.builtinOptions = builtin_options
        self.table.operators.append(table)

    def output(self, *tensors: Tensor) -> None:
        self.table.outputs += [tensor.index for tensor in tensors]


class ModelBuilder:
    def __init__(self) -> None:
        self.table = schema.ModelT()
        self.table.version = 3
        self.table.buffers = [schema.BufferT()]
        self.table.subgraphs, self.table.operatorCodes, self.table.metadata, self.table.signatureDefs = [], [], [], []
        self._codes: dict[tuple[str, int], int] = {}
        self.main = self.subgraph("main")

    def subgraph(self, name: str) -> GraphBuilder:
        graph = GraphBuilder(self, len(self.table.subgraphs), name)
        self.table.subgraphs.append(graph.table)
        return graph

    def buffer(self, data: bytes) -> int:
        table = schema.BufferT()
        table.data = np.frombuffer(data, np.uint8)
        self.table.buffers.append(table)
        return len(self.table.buffers) - 1

    def operator_code(self, name: str, version: int) -> int:
        if (name, version) not in self._codes:
            table = schema.OperatorCodeT()
            table.builtinCode = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
            table.deprecatedBuiltinCode = min(table.builtinCode, 127)
            table.customCode = name if table.builtinCode == schema.BuiltinOperator.CUSTOM else None
            table.version = version
            self._codes[name, version] = len(self.table.operatorCodes)
            self.table.operatorCodes.append(table)
        return self._codes[name, version]

    def metadata(self, name: str, data: bytes) -> None:
        table = schema.MetadataT()
        table.name, table.buffer = name, self.buffer(data)
        self.table.metadata.append(table)

    def signature(self, key: str, graph: GraphBuilder, inputs: dict[str, Tensor], outputs: dict[str, Tensor]) -> None:
        def entry(name: str, tensor: Tensor) -> Any:
            table = schema.TensorMapT()
            table.name, table.tensorIndex = name, tensor.index
            return table

        table = schema.SignatureDefT()
        table.signatureKey, table.subgraphIndex = key, graph.index
        table.inputs = [entry(*item) for item in inputs.items()]
        table.outputs = [entry(*item) for item in outputs.items()]
        self.table.signatureDefs.append(table)

    def build(self) -> bytes:
        return write_model(self.table)

    def write(self, path: Path) -> Path:
        path.write_bytes(self.build())
        return path
