"""Compiled files, ours and Vela's, against the corpus's expected values."""

import pytest

import cli
from arrays import assert_same, difference, distance
from corpus import CASES, NETWORKS, NETWORKS_AND_TABLES, RUNNABLE, select
from vela_compiler import compiled_by_vela


@pytest.mark.parametrize("accelerator", cli.COMMON_ACCELERATORS)
@pytest.mark.parametrize("case", NETWORKS_AND_TABLES)
def test_our_stream_is_exact(case, accelerator, compiled):
    assert_same(cli.run(compiled(case.model, accelerator).path, case.inputs), case.expected)


@pytest.mark.parametrize("accelerator", cli.COMMON_ACCELERATORS)
@pytest.mark.parametrize("case", NETWORKS_AND_TABLES)
def test_velas_stream_gives_the_expected_outputs(case, accelerator):
    outputs = cli.run(compiled_by_vela(case.model, accelerator), case.inputs)
    if case.name == "logistic_near_tie_int8":  # Vela's table rounds the ties as LiteRT does.
        assert distance(outputs, case.expected) == 1
    else:
        assert_same(outputs, case.expected)


@pytest.mark.parametrize("accelerator", cli.ACCELERATORS)
@pytest.mark.parametrize("case", CASES)
def test_compiles_and_is_exact_or_says_that_it_is_not(case, accelerator, compiled):
    ours = compiled(case.model, accelerator)
    assert ours.report["accelerator"] == accelerator
    if not ours.report["exact"]:
        assert any("off by" in warning for warning in ours.report["warnings"])
    elif not case.has_custom_operators:
        assert_same(cli.run(ours.path, case.inputs), case.expected)


@pytest.mark.parametrize("accelerator", cli.COMMON_ACCELERATORS)
@pytest.mark.parametrize("case", RUNNABLE)
def test_never_further_from_the_reference_than_vela(case, accelerator, compiled):
    ours = cli.run(compiled(case.model, accelerator).path, case.inputs)
    if difference(ours, case.expected):
        velas = cli.run(compiled_by_vela(case.model, accelerator), case.inputs)
        assert distance(ours, case.expected) <= distance(velas, case.expected)


@pytest.mark.skipif(not CASES, reason="NPUSCOPE_CORPUS is not set")
def test_99_percent_of_the_cases_are_exact(compiled):
    inexact = [
        case.name for case in RUNNABLE if difference(cli.run(compiled(case.model).path, case.inputs), case.expected)
    ]
    assert len(inexact) <= len(RUNNABLE) / 100, inexact


@pytest.mark.parametrize("case", RUNNABLE)
def test_the_exact_flag_makes_every_case_exact(case, compiled):
    ours = compiled(case.model, "ethos-u55-128", "--exact")
    assert ours.report["exact"]
    assert_same(cli.run(ours.path, case.inputs), case.expected)


SCHEDULES = {
    "size": ("ethos-u55-128", "--optimise", "Size"),
    "spilled": ("ethos-u65-512", "--memory-mode", "Dedicated_Sram", "--arena-cache-size", "60000"),
}
SCHEDULED = NETWORKS + select("yolov8n_320_int8", "transformer_int8", "unet_int16x8", "trained_lstm_int8")


def assert_sound(path, case):
    assert_same(cli.run(path, case.inputs), case.expected)
    assert not cli.report("check", path)["faults"]


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("case", SCHEDULED)
def test_a_tight_schedule_gives_the_expected_outputs(case, schedule, compiled):
    assert_sound(compiled(case.model, *SCHEDULES[schedule]).path, case)


@pytest.mark.parametrize("size", [0, 4, 16])
@pytest.mark.parametrize("case", select("kws_int8", "trained_lstm_int8", "computed_reshape_int8"))
def test_a_dedicated_sram_too_small_to_use_is_left_alone(case, size, compiled):
    ours = compiled(case.model, "ethos-u65-256", "--memory-mode", "Dedicated_Sram", "--arena-cache-size", str(size))
    assert ours.report["sram_bytes"] == size
    assert_sound(ours.path, case)


@pytest.mark.parametrize("case", SCHEDULED)
def test_a_budget_just_above_the_least_is_met_with_the_expected_outputs(case, compiled):
    budget = compiled(case.model, *SCHEDULES["size"]).report["sram_bytes"] * 6 // 5
    ours = compiled(case.model, "ethos-u55-128", "--max-sram", str(budget))
    assert ours.report["sram_bytes"] <= budget
    assert_sound(ours.path, case)
