"""TFLite models legalised to TOSA, held to Arm's TOSA reference model and to the corpus.

A run takes a slice of the corpus, chosen as vela_matrix.py chooses its own. NPUSCOPE_VELA_SAMPLE=all takes every case.
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cli
import runtimes
from arrays import Array, assert_same
from corpus import CASES, Case, select
from model_builder import ModelBuilder, options
from vela_matrix import CHOICE

SAMPLE_STRIDE = 7
# These take seconds each, so they are in no sample.
SLOW = select("mobilenet_v2_224_int8", "yolov8n_320_int8")
# Each with the operator that is refused.
REFUSED = {
    "audio_preprocessor_int8": "SignalWindow",
    "dtln_noise_suppression": "tfl.unidirectional_sequence_lstm",
    "trained_lstm_int8": "tfl.unidirectional_sequence_lstm",
    "hello_world_float": "tfl.fully_connected",
}
LEGAL = [case for case in CASES if case.name not in REFUSED]
SAMPLE = (
    LEGAL
    if CHOICE == "all"
    else [case for case in LEGAL if case not in SLOW][int(CHOICE) % SAMPLE_STRIDE :: SAMPLE_STRIDE]
)


def tool(name: str) -> Path:
    return Path(sys.executable).parent / name


def as_in_flatbuffer(arrays: list[Array]) -> list[Array]:
    """Its types have no sign, so uint8 goes in and comes out as its bits. Its indices are int32."""
    stand_ins = {"uint8": "int8", "int64": "int32"}
    return [values.astype(stand_ins.get(values.dtype.name, values.dtype.name)) for values in arrays]


def reference_outputs(model: Path, inputs: list[Array], count: int) -> list[Array]:
    folder = model.parent
    for index, values in enumerate(inputs):
        np.save(folder / f"ifm_{index}.npy", values)
    command: list[str | Path] = [tool("tosa_reference_model"), "--tosa_file", model]
    for flag, name, number in [("ifm", "Input", len(inputs)), ("ofm", "Output", count)]:
        command += [f"--{flag}_name", ",".join(f"Tosa{name}_{index}" for index in range(number))]
        command += [f"--{flag}_file", ",".join(f"{flag}_{index}.npy" for index in range(number))]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    log = result.stdout + result.stderr
    assert result.returncode == 0, log
    assert not re.search("error|unpredictable", log, re.IGNORECASE), log
    return [np.load(folder / f"ofm_{index}.npy") for index in range(count)]


@pytest.mark.parametrize("case", SAMPLE)
def test_export_runs_in_the_reference_model_to_the_expected_outputs(case: Case, tmp_path: Path) -> None:
    model = tmp_path / "model.tosa"
    cli.compile_to(case.model, model, "--target", "tosa")
    inputs, expected = as_in_flatbuffer(case.inputs), as_in_flatbuffer(case.expected)
    assert_same(reference_outputs(model, inputs, len(expected)), expected, "the reference model")
    assert_same(cli.run(model, inputs), expected, "the exported file")


@pytest.mark.parametrize("case", [case for case in SAMPLE if case not in SLOW])
def test_every_pass_keeps_its_promise(case: Case) -> None:
    report = cli.report("verify", case.model, "--target", "tosa")
    assert report["ok"]
    assert not report["not_checked"]
    assert report["exact"] or "float" in case.name


def test_a_product_past_the_range_of_a_rescale_saturates_as_in_tflite_micro(tmp_path: Path) -> None:
    builder = ModelBuilder()
    graph = builder.main
    result = graph.tensor([4], "int16", 1.0)
    graph.operator("MUL", [graph.input([4], "int16", 1.0) for _ in range(2)], [result], options("Mul"))
    graph.output(result)
    source, model = builder.write(tmp_path / "model.tflite"), tmp_path / "model.tosa"
    inputs: list[Array] = [np.array([32767, -32767, 7, 200], "int16"), np.array([32767, 32767, -6, 200], "int16")]
    cli.compile_to(source, model, "--target", "tosa")
    assert_same(reference_outputs(model, inputs, 1), runtimes.micro(source.read_bytes(), inputs))


@pytest.mark.parametrize("case", select(*REFUSED))
def test_what_is_refused_is_named_and_is_beyond_arms_converter_too(case: Case, tmp_path: Path) -> None:
    result = cli.call("compile", case.model, "--target", "tosa", "-o", tmp_path / "model.tosa")
    assert result.returncode == 2
    assert REFUSED[case.name] in result.stderr
    assert not list(tmp_path.iterdir())
    if "float" not in case.name:
        command = [tool("tosa-converter-for-tflite"), case.model, "--text", "-o", "arm.mlir"]
        converted = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).returncode == 0
        assert not converted or re.search(r'= "?(tfl\.|tosa\.custom)', (tmp_path / "arm.mlir").read_text())
