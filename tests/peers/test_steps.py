"""Every step of compilation computes the corpus's expected values, and so does its text."""

import re

import pytest

import cli
from arrays import assert_same
from corpus import CASES, NETWORKS_AND_TABLES, RUNNABLE


def graph_lines(text):
    """Without the comments, which hold notes and the plan, and with long values numbered in order of use."""
    numbers = {}
    text = re.sub(r'("(?:\\.|[^"\\]++)*")|#.*', r"\1", text)
    text = re.sub(r"@\d+", lambda label: f"@{numbers.setdefault(label[0], len(numbers))}", text)
    return [line.strip() for line in text.splitlines() if line.strip()]


@pytest.mark.parametrize("case", RUNNABLE)
def test_source_gives_the_expected_outputs(case):
    assert_same(cli.run(case.model, case.inputs), case.expected)


@pytest.mark.parametrize("accelerator", cli.COMMON_ACCELERATORS)
@pytest.mark.parametrize("case", NETWORKS_AND_TABLES)
def test_every_pass_keeps_the_outputs(case, accelerator):
    for name in cli.passes():
        outputs = cli.run(case.model, case.inputs, "--after", name, *cli.target(accelerator))
        assert_same(outputs, case.expected, f"after {name}")


@pytest.mark.parametrize("case", NETWORKS_AND_TABLES)
def test_text_after_every_pass_reads_back(case, tmp_path):
    path = tmp_path / "step.txt"
    previous = None
    for name in cli.passes():
        text = cli.report("print", case.model, "--after", name)["text"]
        lines = graph_lines(text)
        if lines == previous:
            continue
        previous = lines
        path.write_text(text)
        reads_back = graph_lines(cli.report("print", path)["text"]) == lines
        assert reads_back, f"after {name}"
        assert_same(cli.run(path, case.inputs), case.expected, f"the text after {name}")


@pytest.mark.parametrize("case", CASES)
def test_verify_passes(case):
    report = cli.report("verify", case.model, *cli.target("ethos-u55-128"))
    assert report["ok"]
    assert bool(report["not_checked"]) == case.has_custom_operators
