"""The TOSA that is written, held to mlir-opt and Arm's tools; and the text that they print, read back."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cli
import tosa_samples
from arrays import assert_same
from corpus import Case, select

CORPUS = os.environ.get("NPUSCOPE_CORPUS")
CASES = [Case(folder) for folder in sorted(Path(CORPUS).absolute().glob("tosa/*"))] if CORPUS else []
SAMPLES = tosa_samples.seeded(2)
INPUTS = tosa_samples.inputs_of(SAMPLES)
TARGET = "specification_version=1.0 profiles=pro_int,pro_fp extensions=int16,doubleround level=8k"
MLIR_OPT = "mlir-opt-22"
FORMS = [[], ["--custom-form"]]


def tool(folder: Path, name: str, *arguments: str | Path) -> None:
    program = shutil.which(name) if name == MLIR_OPT else Path(sys.executable).parent / name
    assert program, f"{name} is missing: run scripts/install-packages peers"
    result = subprocess.run([program, *arguments], cwd=folder, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[:2000]


def exported(model: Path, output: Path, *flags: str) -> Path:
    cli.report("export", model, "--to", output.suffix[1:], "-o", output, *flags)
    return output


def assert_runs_alike(model: Path, source: Path) -> None:
    for sample, found, expected in zip(SAMPLES, cli.run(model, INPUTS), cli.run(source, INPUTS), strict=True):
        np.testing.assert_array_equal(found, expected, err_msg=sample.name, strict=True)


@pytest.fixture(scope="module")
def source(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Every operator, as graph text, which passes through neither reader."""
    path = tmp_path_factory.mktemp("tosa") / "model.txt"
    path.write_text(tosa_samples.as_graph_text(SAMPLES))
    return path


@pytest.mark.parametrize("form", FORMS, ids=["generic", "custom"])
@pytest.mark.parametrize(
    "printing",
    [[], ["--mlir-print-op-generic", "--mlir-print-debuginfo", "--mlir-print-elementsattrs-with-hex-if-larger=1"]],
    ids=["plain", "generic-hex-located"],
)
def test_mlir_opt_verifies_every_operator_and_its_print_reads_back(source, form, printing, tmp_path):
    tool(tmp_path, MLIR_OPT, exported(source, tmp_path / "ours.mlir", *form), "-o", "theirs.mlir", *printing)
    assert_runs_alike(tmp_path / "theirs.mlir", source)


def test_tosa_opt_takes_our_text_and_both_of_its_outputs_read_back(source, tmp_path):
    flags = [f"--tosa-attach-target={TARGET}", "--tosa-serialize=tosa-flatbuffer-filename=theirs.tosa"]
    tool(tmp_path, "tosa-opt", exported(source, tmp_path / "ours.mlir"), "-o", "theirs.mlir", *flags)
    assert_runs_alike(tmp_path / "theirs.mlir", source)
    assert_runs_alike(tmp_path / "theirs.tosa", source)


def test_the_reference_model_runs_our_flatbuffer_of_every_operator(source, tmp_path):
    model = exported(source, tmp_path / "ours.tosa")
    assert_runs_alike(model, source)
    cli.input_flags(INPUTS, tmp_path)
    description: dict[str, object] = {"tosa_file": model.name}
    for flag, stem, count in [("ifm", "input", len(INPUTS)), ("ofm", "output", len(SAMPLES))]:
        description[f"{flag}_name"] = [f"Tosa{stem.title()}_{index}" for index in range(count)]
        description[f"{flag}_file"] = [f"{stem}_{index}.npy" for index in range(count)]
    (tmp_path / "test.json").write_text(json.dumps(description))
    tool(tmp_path, "tosa_reference_model", "--test_desc", tmp_path / "test.json")
    for index, ours in enumerate(cli.run(source, INPUTS)):
        # TOSA leaves the last bits of some float functions open.
        tolerance = 1e-6 if ours.dtype == np.float32 else 0
        theirs = np.load(tmp_path / f"output_{index}.npy")
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, err_msg=SAMPLES[index].name)


@pytest.mark.parametrize("case", [case for case in CASES if not case.name.startswith("binary_")])
def test_a_conversion_of_arms_survives_both_writers(case, tmp_path):
    text = exported(case.folder / "model.tosa", tmp_path / "ours.mlir")
    tool(tmp_path, MLIR_OPT, text, "-o", "theirs.mlir")
    assert_same(cli.run(exported(tmp_path / "theirs.mlir", tmp_path / "ours.tosa"), case.inputs), case.expected)


@pytest.mark.parametrize("form", FORMS, ids=["generic", "custom"])
@pytest.mark.parametrize("case", select("kws_int8", "conv_3x3_same_int16", "conv_3x3_same_uint8", "softmax_2d_int16"))
def test_a_tflite_model_is_legalised_to_text_that_mlir_opt_verifies(case, form, tmp_path):
    tool(tmp_path, MLIR_OPT, exported(case.model, tmp_path / "ours.mlir", *form), "-o", "theirs.mlir")
    assert_same(cli.run(tmp_path / "theirs.mlir", case.inputs), case.expected)


def test_text_that_mlir_opt_elided_opens_but_does_not_run(source, tmp_path):
    elide = "--mlir-elide-elementsattrs-if-larger=3"
    tool(tmp_path, MLIR_OPT, exported(source, tmp_path / "ours.mlir"), "-o", "elided.mlir", elide)
    assert len(cli.report("info", tmp_path / "elided.mlir")["outputs"]) == len(SAMPLES)
    with pytest.raises(cli.CommandFailed, match=r"status 2.*tosa.const.*elided"):
        cli.run(tmp_path / "elided.mlir", INPUTS)
