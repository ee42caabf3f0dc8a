"""Vela's raw output, as an .npz and inside an ExecuTorch program."""

import zipfile

import numpy as np
import pytest

import cli
from arrays import assert_same
from corpus import select
from executorch_file import Instruction, bin_stream, number, program, tensor
from sample_models import WIDTH, dense_chain, sample_input
from vela_compiler import compiled_by_vela

RAW = ("--output-format", "raw")
ROW = tensor("int8", [1, WIDTH])


def assert_same_elements(found, expected):
    assert_same([values.ravel() for values in found], [values.ravel() for values in expected])


def saved(data, folder):
    path = folder / "model.pte"
    path.write_bytes(data)
    return path


@pytest.fixture
def source(tmp_path):
    return dense_chain().write(tmp_path / "model.tflite")


@pytest.fixture
def npz(source):
    return compiled_by_vela(source, "ethos-u55-128", *RAW)


@pytest.mark.parametrize(
    "flags",
    [
        ("ethos-u55-128",),
        ("ethos-u65-512",),
        ("ethos-u55-64", "--debug-force-legacy-core"),
        ("ethos-u65-256", "--debug-force-legacy-core"),
        ("ethos-u55-256", "--separate-io-regions", "--cop-format", "COP2"),
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("case", select("kws_int8", "softmax_2d_int16", "random_00_*"))
def test_an_npz_gives_the_expected_outputs_with_their_types(case, flags):
    assert_same_elements(cli.run(compiled_by_vela(case.model, *flags, *RAW), case.inputs), case.expected)


@pytest.mark.parametrize("case", select("trained_lstm_int8"))
def test_variables_start_at_their_zero_point(case):
    assert_same_elements(cli.run(compiled_by_vela(case.model, "ethos-u55-128", *RAW), case.inputs), case.expected)


def test_a_deflated_npz_opens_and_says_what_is_inferred(source, npz, tmp_path):
    path = tmp_path / "deflated.npz"
    with zipfile.ZipFile(npz) as stored, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as deflated:
        for name in stored.namelist():
            deflated.writestr(name, stored.read(name))
    assert_same_elements(cli.run(path, [sample_input()]), cli.run(source, [sample_input()]))
    assert any("inferred" in warning and "input_0 is i8" in warning for warning in cli.report("info", path)["warnings"])


def test_another_npz_is_refused(tmp_path):
    np.savez(tmp_path / "weights.npz", kernel=np.zeros(4))
    with pytest.raises(cli.CommandFailed, match="no cmd_data"):
        cli.report("info", tmp_path / "weights.npz")


@pytest.mark.parametrize("accelerator", ["ethos-u55-128", "ethos-u65-256"])
@pytest.mark.parametrize("in_segments", [False, True])
@pytest.mark.parametrize("old", [False, True])
def test_a_program_of_one_delegate(old, in_segments, accelerator, source, tmp_path):
    stream = bin_stream(compiled_by_vela(source, accelerator, *RAW), old)
    path = saved(program([ROW, ROW], [Instruction(stream, [0, 1])], [1], in_segments), tmp_path)
    assert_same(cli.run(path, [sample_input()]), cli.run(source, [sample_input()]))
    assert not any("not run" in warning for warning in cli.report("info", path)["warnings"])


def test_conversions_give_their_scales_and_are_named_as_not_run(npz, tmp_path):
    real = tensor("float32", [1, WIDTH])
    instructions = [
        Instruction("quantized_decomposed::quantize_per_tensor", [0, 4, 5, 1, 1]),
        Instruction(bin_stream(npz), [1, 2]),
        Instruction("cortex_m::dequantize_per_tensor", [2, 6, 7, 3, 3]),
    ]
    values = [real, ROW, ROW, real, number(0.5), number(3), number(0.25), number(-7)]
    path = saved(program(values, instructions, [3]), tmp_path)
    text = cli.call("print", path).stdout
    assert "scale 0.5 zero 3" in text
    assert "scale 0.25 zero -7" in text
    reply = cli.report("run", path, *cli.input_flags([sample_input()], tmp_path), "--output-dir", tmp_path)
    assert any("not run" in warning and "cortex_m::dequantize" in warning for warning in reply["warnings"])


def test_one_delegate_feeds_the_next(source, npz, tmp_path):
    instructions = [Instruction(bin_stream(npz), [0, 1]), Instruction(bin_stream(npz), [1, 2])]
    path = saved(program([ROW] * 3, instructions, [2]), tmp_path)
    assert_same(cli.run(path, [sample_input()]), cli.run(source, cli.run(source, [sample_input()])))


def test_what_a_cpu_operator_would_give_a_delegate_is_an_input(source, npz, tmp_path):
    stream = bin_stream(npz)
    instructions = [Instruction(stream, [0, 1]), Instruction("aten::neg", [1, 2, 2]), Instruction(stream, [2, 3])]
    path = saved(program([ROW] * 4, instructions, [3]), tmp_path)
    inputs = [sample_input(0), sample_input(1)]
    assert_same(cli.run(path, inputs), [cli.run(source, [values])[0] for values in inputs])


@pytest.mark.parametrize("command", ["info", "disassemble", "estimate", "check"])
def test_other_commands_take_them(command, npz, tmp_path):
    twice = [Instruction(bin_stream(npz), [0, 1]), Instruction(bin_stream(npz), [1, 2])]
    for path in [npz, saved(program([ROW] * 3, twice, [2]), tmp_path)]:
        result = cli.call(command, path)
        assert result.returncode == 0, result.stdout + result.stderr
        assert result.stdout


def test_a_block_that_is_not_understood_is_refused_by_name(npz, tmp_path):
    with pytest.raises(cli.CommandFailed, match="persistent_size"):
        cli.report("info", saved(bin_stream(npz, persistent_size=bytes(4)), tmp_path))


def test_ethos_u85_is_refused_by_name_in_each_container(source, tmp_path):
    npz = compiled_by_vela(source, "ethos-u85-256", *RAW)
    pte = saved(program([ROW, ROW], [Instruction(bin_stream(npz), [0, 1])], [1]), tmp_path)
    for path in [npz, pte, compiled_by_vela(source, "ethos-u85-256", "--cop-format", "COP2")]:
        with pytest.raises(cli.CommandFailed, match="Ethos-U85"):
            cli.report("info", path)


def test_compare_matches_an_npz_to_its_source(source, npz):
    result = cli.call("compare", source, npz)
    assert result.returncode == 0, result.stdout + result.stderr
