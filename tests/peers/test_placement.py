"""What stays on the CPU, counted in the exported file, and the advice about it."""

import pytest

import cli
from corpus import CASES, NETWORKS_AND_TABLES, select
from model_file import cpu_operator_names, load_model, operator_names
from vela_compiler import compiled_by_vela


@pytest.mark.parametrize("accelerator", cli.COMMON_ACCELERATORS)
@pytest.mark.parametrize("case", NETWORKS_AND_TABLES)
def test_every_operator_is_on_the_npu(case, accelerator, compiled):
    assert operator_names(load_model(compiled(case.model, accelerator).path)) == ["ethos-u"]


@pytest.mark.parametrize("case", CASES)
def test_no_more_stays_on_the_cpu_than_with_vela(case, compiled):
    ours = compiled(case.model, "ethos-u55-128")
    ours_left, velas_left = cpu_operator_names(load_model(ours.path)), []
    if case.name != "prelu_per_channel_uint8":  # Vela places this one on the NPU, and then fails to compile it.
        velas_left = cpu_operator_names(load_model(compiled_by_vela(case.model, "ethos-u55-128")))
    assert len(ours_left) <= len(velas_left), [finding["reason"] for finding in ours.report["findings"]]


@pytest.mark.parametrize("case", CASES)
def test_each_operator_on_the_cpu_is_reported_with_advice(case, compiled):
    ours = compiled(case.model)
    source_names = operator_names(load_model(case.model))
    findings = ours.report["findings"]
    reported = [source_names[operator["index"]] for finding in findings for operator in finding["operators"]]
    assert sorted(reported) == sorted(cpu_operator_names(load_model(ours.path)))
    assert len(reported) == ours.report["cpu_operators"]
    assert all(finding["rule"] and finding["reason"] and finding["remedy"] for finding in findings)


@pytest.mark.parametrize("case", select("hello_world_float"))
def test_a_float_model_gets_one_finding(case):
    [finding] = cli.report("info", case.model)["findings"]
    assert "quantise" in finding["remedy"].lower()


@pytest.mark.parametrize("case", select("mixed_float_interface_int8"))
def test_float_wrappers_stay_on_the_cpu(case, compiled):
    assert operator_names(load_model(compiled(case.model).path)) == ["QUANTIZE", "ethos-u", "DEQUANTIZE"]
