"""What is not ours to change survives export."""

import io
import zipfile

import flatbuffers
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

import cli
from corpus import CASES, select
from model_builder import ModelBuilder, options
from model_file import buffer_bytes, load_model, metadata, operator_name, operator_names
from sample_models import add_dense, add_input, add_like, dense_chain


def describe(model, tensor):
    quantization = tensor.quantization
    has_scale = quantization is not None and quantization.scale is not None and len(quantization.scale) > 0
    scaling = (list(quantization.scale), list(quantization.zeroPoint)) if has_scale else None
    shape = [] if tensor.shape is None else list(tensor.shape)
    return tensor.name or b"", tensor.type, shape, scaling, tensor.isVariable, buffer_bytes(model, tensor.buffer)


def interface(model):
    """All that an application sees of a model, without the tensor indices, which may change."""

    def tensors(graph, indices):
        return [describe(model, model.subgraphs[graph].tensors[index]) for index in indices]

    def named(signature, entries):
        return [(entry.name, tensors(signature.subgraphIndex, [entry.tensorIndex])) for entry in entries or []]

    return {
        "inputs": tensors(0, model.subgraphs[0].inputs),
        "outputs": tensors(0, model.subgraphs[0].outputs),
        "signatures": [(s.signatureKey, named(s, s.inputs), named(s, s.outputs)) for s in model.signatureDefs or []],
        "metadata": [entry for entry in metadata(model) if entry[0] != "OfflineMemoryAllocation"],
    }


def custom_operators(model):
    graph = model.subgraphs[0]
    return [
        (
            operator_name(model, operator),
            model.operatorCodes[operator.opcodeIndex].version,
            b"" if operator.customOptions is None else bytes(operator.customOptions),
            [describe(model, graph.tensors[index]) for index in [*operator.inputs, *operator.outputs]],
        )
        for operator in graph.operators
        if model.operatorCodes[operator.opcodeIndex].customCode not in (None, b"ethos-u")
    ]


def between_dense_layers(name, builtin_options=None, **details):
    model = ModelBuilder()
    graph = model.main
    x = add_dense(graph, add_input(graph))
    y = add_like(graph, x)
    graph.operator(name, [x], [y], builtin_options, **details)
    graph.output(add_dense(graph, y))
    return model


def archived_files(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("case", CASES)
def test_interface_and_custom_operators_of_the_corpus(case, compiled):
    source, exported = load_model(case.model), load_model(compiled(case.model).path)
    assert interface(exported) == interface(source)
    assert custom_operators(exported) == custom_operators(source)


def test_signatures_order_and_repeated_metadata(tmp_path, compiled):
    model = ModelBuilder()
    graph, other = model.main, model.subgraph("other")
    a, b, c = add_input(graph), add_input(graph), add_input(other)
    x, y, z = add_dense(graph, a), add_dense(graph, b), add_dense(other, c)
    graph.table.inputs.reverse()
    graph.output(y, x)
    other.output(z)
    model.signature("serve", graph, {"a": a, "b": b}, {"x": x, "y": y})
    model.signature("other", other, {"c": c}, {"z": z})
    for name, data in [("note", b"first"), ("empty", b""), ("note", b"second")]:
        model.metadata(name, data)
    source = model.write(tmp_path / "model.tflite")

    exported = compiled(source).path
    assert interface(load_model(exported)) == interface(load_model(source))
    assert Interpreter(str(exported)).get_signature_list() == Interpreter(str(source)).get_signature_list()


def test_a_custom_operator_is_kept_and_not_guessed_at(tmp_path, compiled):
    source = between_dense_layers("Mystery", custom_options=b"\x00\x01\xfe", version=7).write(tmp_path / "model.tflite")
    exported = load_model(compiled(source).path)
    assert operator_names(exported) == ["ethos-u", "Mystery", "ethos-u"]
    assert custom_operators(exported) == custom_operators(load_model(source))
    [unchecked] = cli.report("verify", source)["not_checked"]
    assert "Mystery" in unchecked


class NewerOptions:
    """Softmax's beta, followed by two fields that no schema has."""

    def Pack(self, builder):
        text = builder.CreateString("from the future")
        builder.StartObject(3)
        builder.PrependFloat32Slot(0, 1.5, 0)
        builder.PrependInt32Slot(1, 12345, 0)
        builder.PrependUOffsetTRelativeSlot(2, text, 0)
        return builder.EndObject()


@pytest.mark.parametrize(
    ("code", "options_type"),
    [(schema.BuiltinOperator.SOFTMAX, schema.BuiltinOptions.SoftmaxOptions), (1000, 250)],
    ids=["known operator", "unknown operator"],
)
def test_options_newer_than_the_schema(code, options_type, tmp_path, compiled):
    model = between_dense_layers("SOFTMAX", options("Softmax"))
    operator = model.main.table.operators[1]
    operator.builtinOptionsType, operator.builtinOptions = options_type, NewerOptions()
    operator_code = model.table.operatorCodes[operator.opcodeIndex]
    operator_code.builtinCode, operator_code.deprecatedBuiltinCode = code, min(code, 127)

    exported = schema.Model.GetRootAs(compiled(model.write(tmp_path / "model.tflite")).path.read_bytes())
    kept = exported.Subgraphs(0).Operators(1)
    assert (exported.OperatorCodes(kept.OpcodeIndex()).BuiltinCode(), kept.BuiltinOptionsType()) == (code, options_type)
    table = kept.BuiltinOptions()
    assert table.GetSlot(4, 0, flatbuffers.number_types.Float32Flags) == 1.5
    assert table.GetSlot(6, 0, flatbuffers.number_types.Int32Flags) == 12345
    assert table.String(table.Pos + table.Offset(8)) == b"from the future"


@pytest.mark.parametrize("offsets_count_from", ["the file", "the archive"])
def test_an_appended_archive(offsets_count_from, tmp_path, compiled):
    model = dense_chain().build()
    prefix = model if offsets_count_from == "the file" else b""
    data = io.BytesIO(prefix)
    with zipfile.ZipFile(data, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
        archive.writestr("notes.txt", "long " * 100, zipfile.ZIP_DEFLATED)
    source = tmp_path / "model.tflite"
    source.write_bytes(model + data.getvalue().removeprefix(prefix))
    assert archived_files(compiled(source).path) == archived_files(source)


@pytest.mark.parametrize("case", select("yolov8n_320_int8"))
def test_class_names_of_a_detector(case, compiled):
    assert archived_files(compiled(case.model).path) == archived_files(case.model)
