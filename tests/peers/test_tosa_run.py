"""TOSA runs to the values of Arm's reference model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cli
import tosa_samples
from arrays import Array
from corpus import Case

CORPUS = os.environ.get("NPUSCOPE_CORPUS")
CASES = [Case(folder) for folder in sorted((Path(CORPUS).absolute() / "tosa").iterdir())] if CORPUS else []
SAMPLES = tosa_samples.seeded(1)
TARGET = "specification_version=1.0 profiles=pro_int,pro_fp extensions=int16,doubleround level=8k"
# TOSA leaves the last bits of these open, in float32.
APPROXIMATE = {"pow", "exp", "log", "sin", "cos", "erf", "sigmoid", "tanh", "rsqrt", "reduce_product", "avg_pool2d"}


def assert_same(actual: Array, expected: Array, operator: str, name: str) -> None:
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), name
    if expected.dtype == np.float32 and operator in APPROXIMATE:
        np.testing.assert_allclose(actual, expected, rtol=1e-6, err_msg=name)
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=name)


def run_tool(folder: Path, name: str, *arguments: str) -> None:
    command = [Path(sys.executable).parent / name, *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[:2000]


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """All the samples as one model, in each format, and the reference model's outputs."""
    folder = tmp_path_factory.mktemp("tosa")
    (folder / "model.mlir").write_text(tosa_samples.as_mlir(SAMPLES))
    (folder / "model.txt").write_text(tosa_samples.as_graph_text(SAMPLES))
    serialize = "--tosa-serialize=tosa-flatbuffer-filename=model.tosa"
    run_tool(folder, "tosa-opt", "model.mlir", "-o", "checked.mlir", f"--tosa-attach-target={TARGET}", serialize)
    inputs = tosa_samples.inputs_of(SAMPLES)
    for index, values in enumerate(inputs):
        np.save(folder / f"input_{index}.npy", values)
    description: dict[str, object] = {"tosa_file": "model.tosa"}
    for flag, tensor, stem, count in [
        ("ifm", "Input", "input", len(inputs)),
        ("ofm", "Output", "expected", len(SAMPLES)),
    ]:
        description[f"{flag}_name"] = [f"Tosa{tensor}_{index}" for index in range(count)]
        description[f"{flag}_file"] = [f"{stem}_{index}.npy" for index in range(count)]
    (folder / "test.json").write_text(json.dumps(description))
    run_tool(folder, "tosa_reference_model", "--test_desc", str(folder / "test.json"))
    return folder


def assert_samples_run(model: Path) -> None:
    case = Case(model.parent)
    for sample, actual, expected in zip(SAMPLES, cli.run(model, case.inputs), case.expected, strict=True):
        assert_same(actual, expected, sample.operator, f"{sample.name} {sample.attributes}")


@pytest.mark.parametrize("file", ["model.tosa", "model.mlir"])
@pytest.mark.parametrize("case", CASES)
def test_corpus_case_runs_to_its_expected_output(case: Case, file: str) -> None:
    for actual, expected in zip(cli.run(case.folder / file, case.inputs), case.expected, strict=True):
        assert_same(actual, expected, case.name.split("_")[1], case.name)


@pytest.mark.parametrize("file", ["model.txt", "model.tosa", "model.mlir"])
def test_every_operator_equals_the_reference_model(folder: Path, file: str) -> None:
    assert_samples_run(folder / file)


def test_printed_graph_text_runs_the_same(folder: Path) -> None:
    printed = folder / "printed.txt"
    printed.write_text(cli.call("print", folder / "model.txt").stdout)
    assert_samples_run(printed)
