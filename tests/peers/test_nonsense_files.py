"""A flatbuffer that is well-formed but makes no sense gets a message that names the tensor or the operator."""

import math

import numpy as np
import pytest

import cli
from arrays import assert_same
from model_builder import ModelBuilder, options
from oversized_files import ints, zeros
from raw_flatbuffer import flatbuffer
from runtimes import micro
from sample_models import WIDTH, add_dense, add_input, add_like, dense_chain, sample_input, with_if, with_while

# Indices in mixed(), by where the tensor stands.
PLACES = {"input": 0, "weights": 1, "bias": 2, "npu": 3, "cpu": 4, "unknown": 5, "intermediate": 6, "output": 7}


def mixed():
    """An operator for the NPU, one for the CPU, an unknown one, and a view."""
    model = ModelBuilder()
    graph = model.main
    x = add_dense(graph, add_input(graph))
    gathered, unknown, intermediate, y = (add_like(graph, x) for _ in range(4))
    graph.operator("GATHER", [x, graph.integers(range(WIDTH))], [gathered], options("Gather", axis=1))
    graph.operator("VENDOR", [gathered], [unknown], intermediates=[intermediate])
    graph.operator("RESHAPE", [unknown, graph.integers([1, WIDTH])], [y])
    graph.output(y)
    model.signature("serve", graph, {}, {"y": y})
    model.metadata("note", b"text")
    return model


def assert_refused(content, tmp_path, *words):
    path = tmp_path / "model"
    path.write_bytes(content)
    flags = {"compile": ["-o", tmp_path / "out.tflite"], "run": ["--output-dir", tmp_path / "out"]}
    for command in ["info", "compile", "run", "verify"]:
        result = cli.call(command, path, *flags.get(command, []))
        assert result.returncode == 2, command
        assert all(word in result.stderr for word in words), result.stderr
    assert list(tmp_path.iterdir()) == [path]


def quantise(tensor, scales, axis=0, zero_points=None):
    own = tensor.quantization
    own.scale, own.quantizedDimension, own.zeroPoint = scales, axis, [0] * (zero_points or len(scales))


TENSOR_FAULTS = {
    "its scale is nan": lambda tensor: quantise(tensor, [math.nan]),
    "its scale is inf": lambda tensor: quantise(tensor, [math.inf]),
    "its scale is -0.5": lambda tensor: quantise(tensor, [-0.5]),
    "its scale for channel 7 is nan": lambda tensor: quantise(tensor, [1] * 7 + [math.nan], len(tensor.shape) - 1),
    "it has 3 scales, but axis 0": lambda tensor: quantise(tensor, [1] * 3),
    "its scales run along axis 2": lambda tensor: quantise(tensor, [1] * WIDTH, 2),
    "its scales run along axis -1": lambda tensor: quantise(tensor, [1] * WIDTH, -1),
    "it has 2 zero points for 1 scale": lambda tensor: quantise(tensor, [1], zero_points=2),
    "negative dimension": lambda tensor: setattr(tensor, "shape", [1, -(2**31)]),
    "past the limit": lambda tensor: setattr(tensor, "shape", [1, 2**31 - 1]),
    "it names buffer 99": lambda tensor: setattr(tensor, "buffer", 99),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("fault", TENSOR_FAULTS)
def test_a_bad_tensor_wherever_it_stands(fault, place, tmp_path):
    model = mixed()
    TENSOR_FAULTS[fault](model.main.table.tensors[PLACES[place]])
    assert_refused(model.build(), tmp_path, f"tensor 't{PLACES[place]}': ", fault)


# The model, the path to a field from its root, a value, and the message.
FAULTS = [
    (mixed, "subgraphs.0.inputs", [99], "the list of inputs: it names tensor 99"),
    (mixed, "subgraphs.0.outputs", [-1], "the list of outputs: it names tensor -1"),
    (mixed, "subgraphs.0.outputs", [6], "the list of outputs: 't6' has an empty buffer, and nothing writes it"),
    (mixed, "subgraphs.0.operators.0.inputs", [0, -2, 2], "operator 0: it names tensor -2"),
    (mixed, "subgraphs.0.operators.0.inputs", [0, -1, 2], "'t3'): input 1 is missing"),
    (mixed, "subgraphs.0.operators.2.outputs", [99], "operator 2: it names tensor 99"),
    (mixed, "subgraphs.0.operators.2.intermediates", [99], "operator 2: it names tensor 99"),
    (mixed, "subgraphs.0.operators.1.opcodeIndex", 99, "operator 1: it names operator code 99"),
    (mixed, "subgraphs.0.operators.0.inputs", [7, 1, 2], "it writes 't7', which was already read or written"),
    (mixed, "subgraphs.0.operators.2.inputs", [5], "it writes 't5', which was already read or written"),
    (mixed, "subgraphs.0.operators.1.builtinOptions.axis", 2, "'t4'): axis 2 is out of range"),
    (mixed, "subgraphs.0.tensors.3.shape", [1, 0], "'t3'): its output has the shape [1,0]"),
    (mixed, "subgraphs.0.tensors.0.quantization.scale", [0], "tensor 't0': its scale is 0"),
    (mixed, "subgraphs.0.tensors.3.quantization.scale", [0], "tensor 't3': its scale is 0"),
    (mixed, "buffers.1.data", zeros(63), "tensor 't1': its buffer has 63 bytes, but i8[8,8] needs 64"),
    (mixed, "buffers.1.data", zeros(0), "'t3'): 't1' has an empty buffer, and nothing writes it"),
    (mixed, "signatureDefs.0.subgraphIndex", 1, "signature 'serve': it names graph 1"),
    (mixed, "signatureDefs.0.outputs.0.tensorIndex", 99, "signature 'serve': it names tensor 99"),
    (mixed, "metadata.0.buffer", 99, "metadata 'note': it names buffer 99"),
    (with_if, "subgraphs.0.operators.1.builtinOptions.elseSubgraphIndex", 3, "'t4'): it calls graph 3, which does not"),
    (with_if, "subgraphs.0.operators.1.builtinOptions.elseSubgraphIndex", 0, "graph 0, and so in the end itself"),
    (with_if, "subgraphs.2.outputs", [], "1 input and 1 output, but graph 2 has 1 and 0"),
    (with_if, "subgraphs.2.tensors.1.quantization.scale", [math.nan], "graph 2: tensor 't1': its scale is nan"),
    (with_while, "subgraphs.0.operators.1.builtinOptions.bodySubgraphIndex", -1, "it calls graph -1"),
    (with_while, "subgraphs.2.operators.0.inputs", [99], "graph 2: operator 0: it names tensor 99"),
]


def changed(model, path, value):
    *steps, field = path.split(".")
    table = model.table
    for step in steps:
        table = table[int(step)] if step.isdigit() else getattr(table, step)
    setattr(table, field, value)
    return model


@pytest.mark.parametrize(("make", "path", "value", "message"), FAULTS, ids=[fault[1] for fault in FAULTS])
def test_a_bad_field(make, path, value, message, tmp_path):
    assert_refused(changed(make(), path, value).build(), tmp_path, message)


def nested_calls(depth):
    model = dense_chain()
    caller = model.main
    for _ in range(depth):
        callee = model.subgraph("called")
        caller.operator("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=callee.index))
        caller = callee
    return model


def test_calls_go_32_deep_and_no_further(tmp_path):
    assert_refused(nested_calls(33).build(), tmp_path, "graph 32: operator", "limit of 32 graphs")
    found = cli.run(nested_calls(32).write(tmp_path / "model"), [sample_input()])
    assert_same(found, micro(dense_chain().build(), [sample_input()]))


@pytest.mark.parametrize(
    ("path", "value", "warning"),
    [
        ("subgraphs.0.tensors.6.shape", [0], None),
        ("subgraphs.0.tensors.6.quantization.scale", [0], None),
        ("subgraphs.0.tensors.7.quantization.scale", [0], "'t7' has a scale of 0"),
        ("subgraphs.0.tensors.4.quantization.quantizedDimension", 5, "'t4' is quantised along axis 5"),
        ("subgraphs.0.operators.2.inputs", [6], "'t6' is read, but has an empty buffer"),
    ],
)
def test_what_may_be_meant_compiles_with_a_warning(path, value, warning, tmp_path, compiled):
    warnings = compiled(changed(mixed(), path, value).write(tmp_path / "model")).report["warnings"]
    assert [warning in text for text in warnings] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("scales", "axis", "warning"),
    [
        ([0.004] * 7 + [0], 0, "'t1' has a scale of 0 for channel 7"),
        (np.arange(1, 9, dtype=np.float32) / 2000, 1, "along axis 1"),
    ],
)
def test_odd_scales_of_weights_give_what_tflite_micro_does(scales, axis, warning, tmp_path, compiled):
    model = dense_chain()
    quantise(model.main.table.tensors[1], scales, axis)
    source = model.write(tmp_path / "model")
    assert any(warning in text for text in compiled(source).report["warnings"])
    for path in [source, compiled(source).path]:
        assert_same(cli.run(path, [sample_input()]), micro(model.build(), [sample_input()]))


def test_an_empty_tensor_is_named_and_computed(tmp_path, compiled):
    model = ModelBuilder()
    graph = model.main
    x = graph.input([0, WIDTH], "int8", 0.05)
    graph.operator("ADD", [x, x], [y := add_like(graph, x)], options("Add"))
    graph.output(y)
    compilation = compiled(model.write(tmp_path / "model"))
    assert any("'t0' has the shape [0,8]" in text for text in compilation.report["warnings"])
    empty = np.zeros((0, WIDTH), np.int8)
    assert_same(cli.run(compilation.path, [empty]), [empty])


def tosa(x=(1, 4), c=(1, 4), data=4, axis=1, inputs=("x",), operands=("x", "c"), results=("y",), outputs=("z",)):
    """z = identity(concat(x, c))"""
    shapes = {"x": x, "c": c, "y": (1, 8), "z": (1, 8)}
    tensors = [{0: name, 1: ints(*shape), 2: np.uint32(3)} for name, shape in shapes.items()]
    tensors[1][3] = zeros(data)
    concat = {0: np.uint32(55), 1: np.uint8(55), 2: {0: np.int32(axis)}, 3: [*operands], 4: [*results]}
    block = {1: [concat, {0: np.uint32(68), 3: ["y"], 4: ["z"]}], 2: tensors, 3: [*inputs], 4: [*outputs]}
    return flatbuffer({0: {0: np.int32(1), 1: np.int32(0)}, 1: [{1: [block]}]}, b"TOSA")


def test_the_tosa_sample_is_sound(tmp_path):
    (tmp_path / "model").write_bytes(tosa())
    x = np.array([[1, 2, 3, 4]], np.int8)
    assert_same(cli.run(tmp_path / "model", [x]), [np.hstack([x, 0 * x])])


def test_an_empty_tosa_tensor_is_named(tmp_path):
    (tmp_path / "model").write_bytes(tosa(x=(1, 0), c=(1, 8), data=8))
    assert "'x' has the shape [1,0]" in cli.call("info", tmp_path / "model").stderr


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"inputs": ["q"]}, "the list of inputs: no tensor is called 'q'"),
        ({"outputs": ["q"]}, "the list of outputs: no tensor is called 'q'"),
        ({"operands": ["x", "q"]}, "tosa.concat 'y': no tensor is called 'q'"),
        ({"operands": ["x", "z"]}, "tosa.concat 'y': it waits for operators that depend on each other in a circle"),
        ({"results": ["x"]}, "'x' is written twice"),
        ({"data": 3}, "tensor 'c': it has 3 bytes, but i8[1,4] needs 4"),
        ({"x": (1, -(2**31))}, "tensor 'x': the shape [1,-2147483648] has a negative dimension"),
        ({"x": (1, 2**31 - 1)}, "tensor 'x': the shape [1,2147483647] is past the limit"),
        ({"c": (-1, 4)}, "tensor 'c': the shape [-1,4] has a negative dimension"),
        ({"axis": 2}, "(tosa.concat 'y'): axis"),
        ({"axis": -1}, "(tosa.concat 'y'): axis"),
    ],
    ids=str,
)
def test_a_bad_tosa_file(fault, message, tmp_path):
    assert_refused(tosa(**fault), tmp_path, message)
