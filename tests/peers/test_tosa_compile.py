"""TOSA compiled for the NPU, against the reference model's outputs; and raw output, against Vela's."""

import os
from pathlib import Path

import numpy as np
import pytest

import cli
from arrays import assert_same
from corpus import Case, select
from vela_compiler import compiled_by_vela

RAW = ("--output-format", "raw")
CORPUS = os.environ.get("NPUSCOPE_CORPUS")
CASES = [Case(folder) for folder in sorted(Path(CORPUS).absolute().glob("tosa/*"))] if CORPUS else []

# Vela 5.2 compiles none of these for a U55 either.
REFUSED = {
    "binary_add_float32": "data-type",
    "binary_pow_float32": "data-type",
    "binary_logical_and_bool": "data-type",
    "binary_logical_or_bool": "data-type",
    "binary_logical_xor_bool": "data-type",
    "binary_bitwise_and_int8": "no-lowering",
    "binary_bitwise_or_int16": "no-lowering",
    "binary_bitwise_xor_int32": "no-lowering",
    "binary_intdiv_int32": "no-lowering",
}


def tosa(case):
    return case.folder / "model.tosa"


@pytest.mark.parametrize("case", [case for case in CASES if case.name not in REFUSED])
def test_compiles_verifies_and_executes(case, compiled, tmp_path):
    accelerator = cli.ACCELERATORS[CASES.index(case) % len(cli.ACCELERATORS)]
    compilation = compiled(tosa(case), accelerator)
    assert compilation.report["exact"]
    assert_same(cli.run(compilation.path, case.inputs), case.expected)
    cli.report("check", compilation.path)
    assert cli.report("verify", tosa(case), *cli.target(accelerator), *cli.input_flags(case.inputs, tmp_path))["exact"]


@pytest.mark.parametrize("case", [case for case in CASES if case.name in REFUSED])
def test_what_the_npu_cannot_run_is_shown_but_not_compiled(case, tmp_path):
    (finding,) = cli.report("info", tosa(case))["findings"]
    assert finding["rule"] == ("float-model" if "float" in case.name else REFUSED[case.name])
    result = cli.call("compile", tosa(case), "--output-dir", tmp_path)
    assert result.returncode == 2
    assert f"[{REFUSED[case.name]}]" in result.stderr
    assert "(tosa." in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("accelerator", ["ethos-u55-32", "ethos-u55-256", "ethos-u65-512"])
@pytest.mark.parametrize("case", select("kws_int8", "resnet8_int8"))
def test_the_way_through_tosa_costs_at_most_five_percent(case, accelerator, compiled):
    twin = next(twin for twin in CASES if twin.name == case.name)
    direct = compiled(case.model, accelerator).report["cycles"]
    assert compiled(tosa(twin), accelerator).report["cycles"] <= 1.05 * direct


@pytest.mark.parametrize("case", select("add_same_shape_int8", "conv_3x3_same_int16", "split_channel_int8"))
def test_raw_output_has_the_form_of_velas(case, tmp_path):
    written = Path(cli.report("compile", case.model, "--output-dir", tmp_path, *RAW)["output"])
    assert written == tmp_path / "model_vela.npz"
    ours = np.load(written, allow_pickle=True)
    velas = np.load(compiled_by_vela(case.model, "ethos-u55-256", *RAW), allow_pickle=True)
    assert list(ours) == list(velas)
    for key in velas:
        assert (ours[key].dtype.kind, ours[key].shape) == (velas[key].dtype.kind, velas[key].shape), key
        if not key.endswith(("_data", "_offset")) and key not in ("scratch_shape", "scratch_size"):
            assert repr(ours[key]) == repr(velas[key]), key
    for found, expected in zip(cli.run(written, case.inputs), case.expected, strict=True):
        assert found.tobytes() == expected.tobytes()
    cli.report("check", written)


@pytest.mark.parametrize("case", [case for case in CASES if case.name == "kws_int8"])
def test_raw_output_of_tosa(case, tmp_path):
    cli.compile_to(tosa(case), tmp_path / "kws.npz", *RAW)
    assert cli.run(tmp_path / "kws.npz", case.inputs)[0].tobytes() == case.expected[0].tobytes()


@pytest.mark.parametrize("case", select("kws_int8"))
def test_raw_output_is_refused_if_an_operator_stays_on_the_cpu(case, tmp_path):
    result = cli.call("compile", case.model, "--output-dir", tmp_path, *RAW, "--ignore-ops", "SOFTMAX")
    assert result.returncode == 2
    assert "tfl.softmax" in result.stderr
    assert "--ignore-ops names it" in result.stderr
    assert not list(tmp_path.iterdir())
