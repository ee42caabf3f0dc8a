"""TFLite Micro and LiteRT's reference kernels. Each raises PeerFailed for a model that it cannot run."""

from collections.abc import Sequence
from typing import Any

from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tflite_micro.python.tflite_micro import runtime

from arrays import Array
from isolation import isolated
from model_file import read_model

ARENA_BYTES = 1 << 27

Frame = Sequence[Array]


def _invoke_micro(interpreter: Any, inputs: Frame) -> None:
    for index, values in enumerate(inputs):
        interpreter.set_input(values, index)
    interpreter.invoke()


def micro_sequence(model: bytes, frames: Sequence[Frame]) -> list[list[Array]]:
    """The outputs of each frame, with state carried over."""

    def run() -> list[list[Array]]:
        count = schema.Model.GetRootAs(model).Subgraphs(0).OutputsLength()
        interpreter = runtime.Interpreter.from_bytes(model, arena_size=ARENA_BYTES)
        outputs = []
        for inputs in frames:
            _invoke_micro(interpreter, inputs)
            outputs.append([interpreter.get_output(index).copy() for index in range(count)])
        return outputs

    return isolated(run)


def micro(model: bytes, inputs: Frame) -> list[Array]:
    return micro_sequence(model, [inputs])[0]


def micro_tensors(model: bytes, inputs: Frame) -> dict[int, Array]:
    """What each operator of the main graph wrote, by tensor index."""

    def run() -> dict[int, Array]:
        interpreter = runtime.Interpreter.from_bytes(
            model, arena_size=ARENA_BYTES, intrepreter_config=runtime.InterpreterConfig.kPreserveAllTensors
        )
        _invoke_micro(interpreter, inputs)
        written = [int(index) for operator in read_model(model).subgraphs[0].operators for index in operator.outputs]
        return {index: interpreter.GetTensor(index, 0)["tensor_data"] for index in written}

    return isolated(run)


def litert_sequence(model: bytes, frames: Sequence[Frame]) -> list[list[Array]]:
    """The outputs of each frame, with state carried over."""

    def run() -> list[list[Array]]:
        interpreter = Interpreter(model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
        interpreter.allocate_tensors()
        outputs = []
        for inputs in frames:
            for details, values in zip(interpreter.get_input_details(), inputs, strict=True):
                interpreter.set_tensor(details["index"], values)
            interpreter.invoke()
            outputs.append([interpreter.get_tensor(details["index"]) for details in interpreter.get_output_details()])
        return outputs

    return isolated(run)


def litert(model: bytes, inputs: Frame) -> list[Array]:
    return litert_sequence(model, [inputs])[0]
