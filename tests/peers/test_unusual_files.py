"""Valid files as converters and vendors really write them."""

import numpy as np
import pytest

import cli
import runtimes
from arrays import assert_same
from model_file import load_model
from sample_models import WIDTH, dense_chain, sample_input
from vela_compiler import compiled_by_vela

INPUTS = [sample_input()]


def assert_computes_the_dense_chain(source, compiled):
    expected = runtimes.micro(dense_chain().build(), INPUTS)
    assert_same(cli.run(source, INPUTS), expected, "the source")
    assert_same(cli.run(compiled(source).path, INPUTS), expected, "the compiled file")


def test_an_open_batch_is_one_and_is_said_once(tmp_path, compiled):
    model = dense_chain()
    for tensor in model.main.table.tensors:
        if tensor.buffer == 0:
            tensor.shapeSignature = [-1, WIDTH]
    source = model.write(tmp_path / "model.tflite")
    assert_computes_the_dense_chain(source, compiled)
    [warning] = compiled(source).report["warnings"]
    assert "-1" in warning


@pytest.mark.parametrize("name", [None, "same", "../a;b:c/" * 29], ids=["absent", "repeated", "long"])
def test_names_are_neither_keys_nor_file_names(name, tmp_path, compiled):
    model = dense_chain()
    for tensor in model.main.table.tensors:
        tensor.name = name
    source = model.write(tmp_path / "model.tflite")
    assert_computes_the_dense_chain(source, compiled)

    ours = cli.trace(source, INPUTS).tensors
    for index, expected in runtimes.micro_tensors(model.build(), INPUTS).items():
        assert_same([ours[index]], [expected])
    graph = load_model(compiled(source).path).subgraphs[0]
    assert {graph.tensors[index].name or b"" for index in [*graph.inputs, *graph.outputs]} == {(name or "").encode()}

    text = tmp_path / "model.txt"
    text.write_text(cli.report("print", source)["text"])
    assert_computes_the_dense_chain(text, compiled)


def test_buffers_after_the_flatbuffer(tmp_path, compiled):
    start = 4096
    model, tail = dense_chain(), b""
    for buffer in model.table.buffers[1:]:
        data, buffer.data = bytes(buffer.data), None
        buffer.offset, buffer.size = start + len(tail), len(data)
        tail += data
    source = tmp_path / "model.tflite"
    source.write_bytes(model.build().ljust(start, b"\0") + tail)
    assert_computes_the_dense_chain(source, compiled)


def test_an_empty_vector_is_no_constant(tmp_path, compiled):
    model = dense_chain()
    for tensor in model.main.table.tensors:
        tensor.buffer = tensor.buffer or model.buffer(b"")
    assert_computes_the_dense_chain(model.write(tmp_path / "model.tflite"), compiled)


def test_a_stale_memory_plan_is_replaced(tmp_path, compiled):
    model = dense_chain()
    count = len(model.main.table.tensors)
    model.metadata("OfflineMemoryAllocation", np.array([0, 1, count] + [-1] * count, np.int32).tobytes())
    assert_computes_the_dense_chain(model.write(tmp_path / "model.tflite"), compiled)


@pytest.mark.parametrize("accelerator", cli.ACCELERATORS)
def test_velas_file_is_recognised_as_compiled(accelerator, tmp_path):
    velas = compiled_by_vela(dense_chain().write(tmp_path / "model.tflite"), accelerator)
    report = cli.report("info", velas)
    assert (report["compiled"], report["accelerator"], report["cpu_operators"]) == (True, accelerator, 0)
    assert cli.call("compile", velas, "-o", tmp_path / "again.tflite").returncode == 2
