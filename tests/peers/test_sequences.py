"""Models with state or several subgraphs, over frames, before and after export."""

import numpy as np
import pytest

import cli
import runtimes
from arrays import assert_same
from corpus import select
from model_file import load_model, operator_names
from sample_models import sample_input, with_if, with_resource_variable, with_while


def stacked(frames):
    return [np.stack(values) for values in zip(*frames, strict=True)]


def assert_follows_tflite_micro(source, frames, compiled):
    expected = stacked(runtimes.micro_sequence(source.read_bytes(), frames))
    assert_same(cli.run(source, stacked(frames), "--sequence"), expected, "the source")

    exact = compiled(source, "ethos-u55-128", "--exact").path
    assert "ethos-u" in operator_names(load_model(exact))
    assert_same(cli.run(exact, stacked(frames), "--sequence"), expected, "the compiled file")

    everything = ",".join(sorted(set(operator_names(load_model(source)))))
    on_cpu = compiled(source, "ethos-u55-128", "--ignore-ops", everything).path
    assert_same(stacked(runtimes.micro_sequence(on_cpu.read_bytes(), frames)), expected, "our plan in TFLite Micro")


@pytest.mark.parametrize("case", select("dtln_noise_suppression", "trained_lstm_int8"))
def test_an_lstms_state_carries_over(case, compiled):
    frames = [[np.roll(values, shift) for values in case.inputs] for shift in (0, 0, 1, 2)]
    assert_follows_tflite_micro(case.model, frames, compiled)


@pytest.mark.parametrize(
    ("make", "further_inputs"),
    [
        (with_if, [[np.array([choice])] for choice in (True, False, True)]),
        (with_while, [[np.array([start], np.int32)] for start in (0, 2, 3)]),
        (with_resource_variable, [[], [], []]),
    ],
    ids=["IF", "WHILE", "CALL_ONCE"],
)
def test_subgraphs(make, further_inputs, tmp_path, compiled):
    frames = [[sample_input(seed), *inputs] for seed, inputs in enumerate(further_inputs)]
    assert_follows_tflite_micro(make().write(tmp_path / "model.tflite"), frames, compiled)
