"""`compare SOURCE DUMP.bin` names the mistake behind a board's output. The peers stand in for the board."""

import json

import numpy as np
import pytest

import cli
from corpus import select
from runtimes import litert, micro, micro_sequence


def verdict(model, inputs, dump, folder, *flags):
    path = folder / "dump.bin"
    path.write_bytes(dump if isinstance(dump, bytes) else dump.tobytes())
    result = cli.call("compare", model, path, *cli.input_flags(inputs, folder), "--json", *flags)
    reply = json.loads(result.stdout)
    assert result.returncode == (2 if "error" in reply else 0 if reply["ok"] else 1)
    return reply


def causes(reply):
    return [suspect["name"] for suspect in reply["suspects"] if suspect["confirmed"]]


def guesses(reply):
    return [suspect["name"] for suspect in reply["suspects"] if not suspect["confirmed"]]


def flipped(values):
    return (values.view(np.uint8) ^ 0x80).view(values.dtype)


def on_micro(case, values):
    return micro(case.model.read_bytes(), [values])[0]


def overwritten(case):
    values = case.inputs[0].copy()
    output = case.expected[0].ravel()[: values.size]
    values.ravel()[: output.size] = output
    return values


MISTAKES = {
    "output-signedness": lambda case: flipped(case.expected[0]),
    "input-signedness": lambda case: on_micro(case, flipped(case.inputs[0])),
    "overwritten-input": lambda case: on_micro(case, overwritten(case)),
    "unwritten-input": lambda case: on_micro(case, np.zeros_like(case.inputs[0])),
    "output-is-input": lambda case: case.inputs[0].ravel()[: case.expected[0].size],
}


@pytest.mark.parametrize("case", select("ad01_int8"))
class TestOneOutput:
    def test_the_right_bytes_pass(self, case, tmp_path):
        assert verdict(case.model, case.inputs, on_micro(case, case.inputs[0]), tmp_path)["ok"]

    @pytest.mark.parametrize("mistake", MISTAKES)
    def test_each_mistake_is_named(self, case, mistake, tmp_path):
        assert causes(verdict(case.model, case.inputs, MISTAKES[mistake](case), tmp_path)) == [mistake]

    def test_literts_rounding_is_named(self, case, tmp_path):
        [dump] = litert(case.model.read_bytes(), case.inputs)
        assert causes(verdict(case.model, case.inputs, dump, tmp_path)) == ["rounding"]

    def test_patterns_are_only_guesses(self, case, tmp_path):
        assert guesses(verdict(case.model, case.inputs, b"\xef\xbe\xad\xde" * 160, tmp_path)) == ["unchanged-buffer"]
        stale = case.expected[0].copy()
        stale.ravel()[64:96] ^= 0x55
        assert guesses(verdict(case.model, case.inputs, stale, tmp_path)) == ["stale-cache"]

    def test_noise_is_given_no_cause(self, case, tmp_path):
        reply = verdict(case.model, case.inputs, np.random.default_rng(1).bytes(640), tmp_path)
        assert not reply["ok"]
        assert not reply["suspects"]

    def test_a_dump_of_another_size_is_refused(self, case, tmp_path):
        assert "641 bytes fit no output" in verdict(case.model, case.inputs, bytes(641), tmp_path)["error"]


@pytest.mark.parametrize("case", select("dtln_noise_suppression"))
def test_state_that_was_not_reset_is_named(case, tmp_path):
    [dump] = micro_sequence(case.model.read_bytes(), [case.inputs] * 2)[1]
    assert "kept-state" in causes(verdict(case.model, case.inputs, dump, tmp_path))


@pytest.mark.parametrize("case", select("kws_int8"))
def test_an_exposed_tensor_is_compared_alone_or_with_the_output(case, tmp_path):
    expose = ["--expose", "#25"]
    cli.compile_to(case.model, tmp_path / "exposed.tflite", *expose)
    output, inner = cli.run(tmp_path / "exposed.tflite", case.inputs)
    assert verdict(case.model, case.inputs, inner, tmp_path, *expose)["dumped_outputs"] == [1]
    assert verdict(case.model, case.inputs, output.tobytes() + inner.tobytes(), tmp_path, *expose)["ok"]
    inner.ravel()[5] ^= 0x40
    assert verdict(case.model, case.inputs, inner, tmp_path, *expose)["outputs"][0]["count"] == 1
