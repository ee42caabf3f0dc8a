"""Compiled files, ours and Vela's, against the corpus's expected values."""

import pytest

import cli
from arrays import assert_same, difference, distance
from corpus import CASES, NETWORKS_AND_TABLES, RUNNABLE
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
