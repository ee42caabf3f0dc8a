"""`--reproducer`: the commands that it writes show the difference, and Vela's known departures survive the cut."""

import json
import shlex
import subprocess

import numpy as np
import pytest

import cli
import runtimes
import sample_models
from arrays import assert_same
from corpus import select
from model_file import load_model, operator_names, write_model
from test_firmware import recurrent
from test_plugins import plugin
from vela_compiler import compiled_by_vela

LEGACY = "--debug-force-legacy-core"


def reproduce(folder, *arguments):
    result = cli.call(*arguments, "--reproducer", folder, "--json")
    assert result.returncode == 1, result.stderr
    return json.loads(result.stdout)


def commands_in(folder):
    lines = (folder / "reproducer.txt").read_text().splitlines()
    return [shlex.split(line) for line in lines if line.startswith("    ")]


def run_in(folder, command):
    assert command[0] == "npuscope-cli"
    result = subprocess.run([cli.PROGRAM, *command[1:], "--json"], cwd=folder, capture_output=True, check=False)
    return result.returncode, json.loads(result.stdout)


@pytest.mark.parametrize(
    ("case", "flags", "culprit"),
    [
        *((case, [], "TRANSPOSE") for case in select("random_09_uint8", "random_14_uint8")),
        *((case, [LEGACY], "MAXIMUM") for case in select("mul_max_large_alpha_int8")),
        *((case, [LEGACY], "PACK") for case in select("pack_axis1_int16")),
    ],
)
def test_vela_gets_the_layer_wrong_by_itself(case, flags, culprit, tmp_path):
    theirs = compiled_by_vela(case.model, "ethos-u55-128", *flags)
    reply = reproduce(tmp_path, "compare", case.model, theirs)
    assert not reply["reproducer"]["confirmed"], "npuscope cannot run Vela"
    layer = tmp_path / "reproducer.tflite"
    assert culprit in operator_names(load_model(layer))
    assert reply["reproducer"]["operators"] <= 3

    whole, vela, alone = commands_in(tmp_path)
    assert run_in(tmp_path, whole)[0] == 1
    assert vela == ["vela", layer.name, *cli.target("ethos-u55-128"), "--output-dir", "."]
    (tmp_path / "reproducer_vela.tflite").write_bytes(compiled_by_vela(layer, "ethos-u55-128", *flags).read_bytes())
    assert run_in(tmp_path, alone)[0] == 1

    if "fault" not in reply:
        inputs = [np.load(path) for path in sorted(tmp_path.glob("input_*.npy"))]
        expected, found = np.load(tmp_path / "expected.npy"), np.load(tmp_path / "found.npy")
        assert_same(runtimes.litert(layer.read_bytes(), inputs)[-1:], [expected])
        assert np.count_nonzero(expected != found) == reply["first_difference"]["count"]


@pytest.mark.parametrize("case", select("kws_int8"))
def test_a_wrong_pass_is_shown_on_one_small_operator(case, tmp_path):
    flags = [*plugin("round_once"), *cli.target("ethos-u55-64"), "--ignore-ops", "#0", "--optimise", "Size"]
    cli.compile_to(case.model, tmp_path / "wrong.tflite", *flags)
    for name, *files in [["verify", case.model], ["compare", case.model, tmp_path / "wrong.tflite"]]:
        folder = tmp_path / name
        made = reproduce(folder, name, *files, *flags)["reproducer"]
        assert (made["confirmed"], made["operators"]) == (True, 1)
        values = np.load(folder / "input_0.npy")
        assert values.size <= 100
        shown, *compile_again = commands_in(folder)
        assert [run_in(folder, command)[0] for command in [*compile_again, shown]] == [0] * len(compile_again) + [1]

        # The input itself shows it, against an outside reference.
        small = folder / "reproducer.tflite"
        [expected] = runtimes.micro(small.read_bytes(), [values])
        assert_same(cli.run(small, [values], "--after", "emit"), [expected])
        assert not np.array_equal(cli.run(small, [values], "--after", "emit", *plugin("round_once"))[0], expected)


@pytest.fixture
def two_sources(tmp_path):
    first = sample_models.dense_chain().write(tmp_path / "first.tflite")
    model = load_model(first)
    graph = model.subgraphs[0]
    weights = model.buffers[graph.tensors[graph.operators[-1].inputs[1]].buffer]
    weights.data = np.roll(weights.data, 1)
    (tmp_path / "second.tflite").write_bytes(write_model(model))
    return first, tmp_path / "second.tflite"


def test_the_layer_is_cut_out_of_both_sources(two_sources, tmp_path):
    folder = tmp_path / "small"
    made = reproduce(folder, "compare", *two_sources)["reproducer"]
    assert (made["confirmed"], made["operators"]) == (True, 1)
    assert run_in(folder, shlex.split(made["command"]))[0] == 1


def test_a_fault_in_a_recurrence_keeps_its_state_and_its_frames(tmp_path):
    first, folder = recurrent(steps=1).write(tmp_path / "first.tflite"), tmp_path / "small"
    model = load_model(first)
    graph = model.subgraphs[0]
    # These weights meet only zeros in the first frame.
    weights = model.buffers[graph.tensors[graph.operators[0].inputs[7]].buffer]
    weights.data = np.roll(weights.data, 1)
    (tmp_path / "second.tflite").write_bytes(write_model(model))
    made = reproduce(folder, "compare", first, tmp_path / "second.tflite")["reproducer"]
    status, reply = run_in(folder, shlex.split(made["command"]))
    assert (made["confirmed"], status, reply["frame"]) == (True, 1, 1)


def test_two_compiled_files_cannot_be_shrunk(two_sources, compiled, tmp_path):
    folder = tmp_path / "small"
    made = reproduce(folder, "compare", *(compiled(source).path for source in two_sources))["reproducer"]
    assert not made["confirmed"]
    assert "could not be shrunk" in made["summary"]
    assert run_in(folder, shlex.split(made["command"]))[0] == 1


def test_nothing_is_written_without_a_difference_or_among_other_files(two_sources, tmp_path):
    first, second = two_sources
    assert "reproducer" not in cli.report("verify", first, "--reproducer", tmp_path / "small")
    result = cli.call("compare", first, second, "--reproducer", tmp_path)
    assert (result.returncode, "not an empty folder" in result.stderr) == (2, True)
    assert sorted(tmp_path.iterdir()) == [first, second]


def test_the_difference_is_reported_even_if_no_reproducer_can_be_made(two_sources):
    first, second = two_sources
    folder = first / "inside_a_file"
    reply = reproduce(folder, "compare", first, second)
    assert "inside_a_file" in reply.pop("reproducer_error")
    assert reply == json.loads(cli.call("compare", first, second, "--json").stdout)
    assert "No reproducer was written" in cli.call("compare", first, second, "--reproducer", folder).stdout
