"""A bad file gives one message that names it, status 2, and no output."""

import json

import numpy as np
import pytest

import cli
from sample_models import dense_chain, sample_input
from vela_compiler import compiled_by_vela

GOOD = dense_chain().build()


def with_missing_tensor():
    model = dense_chain()
    model.main.table.operators[1].inputs[0] = 99
    return model.build()


def with_short_weights():
    model = dense_chain()
    model.table.buffers[1].data = model.table.buffers[1].data[:-1]
    return model.build()


BAD_FILES = {
    "empty": b"",
    "header only": GOOD[:8],
    "first half": GOOD[: len(GOOD) // 2],
    "last bytes lost": GOOD[:-16],
    "prose": b"This is not a model.\n",
    "noise": np.random.default_rng(0).bytes(4096),
    "noise after the header": GOOD[:8] + np.random.default_rng(0).bytes(4096),
    "missing tensor": with_missing_tensor(),
    "short weights": with_short_weights(),
}


def refusal(*arguments):
    result = cli.call(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert 1 <= len(result.stderr.splitlines()) <= 2, "a cause, and perhaps what to do"
    assert "fault in npuscope" not in result.stderr
    return result.stderr


@pytest.fixture(params=BAD_FILES)
def bad_file(request, tmp_path):
    path = tmp_path / "bad.tflite"
    path.write_bytes(BAD_FILES[request.param])
    return path


@pytest.mark.parametrize("command", ["info", "print", "run", "compile", "verify", "disassemble", "tables"])
def test_every_command_refuses_it_and_leaves_nothing(command, bad_file, tmp_path):
    flags = {
        "run": [*cli.input_flags([sample_input()], tmp_path), "--output-dir", tmp_path / "out"],
        "compile": ["-o", tmp_path / "out.tflite"],
    }.get(command, [])
    before = set(tmp_path.iterdir())
    assert refusal(command, bad_file, *flags).count(bad_file.name) == 1
    assert set(tmp_path.iterdir()) == before


def test_an_earlier_output_is_kept_and_json_holds_the_message(bad_file, tmp_path):
    output = tmp_path / "out.tflite"
    output.write_bytes(b"earlier")
    result = cli.call("compile", bad_file, "-o", output, "--json")
    assert result.returncode == 2
    assert json.loads(result.stdout)["error"] == result.stderr.strip()
    assert output.read_bytes() == b"earlier"


def test_a_missing_file_is_named(tmp_path):
    assert "absent.tflite" in refusal("info", tmp_path / "absent.tflite")


@pytest.mark.parametrize(("identifier", "name"), [(b"ET12", "ExecuTorch"), (b"TOSA", "TOSA")])
def test_another_flatbuffer_is_refused_by_name(identifier, name, tmp_path):
    path = tmp_path / "model.bin"
    path.write_bytes(GOOD[:4] + identifier + bytes(64))
    assert name in refusal("info", path)


def test_ethos_u85_is_refused_by_name(tmp_path):
    source = dense_chain().write(tmp_path / "model.tflite")
    assert "U85" in refusal("disassemble", compiled_by_vela(source, "ethos-u85-256")).upper()
    assert "U85" in refusal("compile", source, "-o", tmp_path / "out.tflite", *cli.target("ethos-u85-256")).upper()
