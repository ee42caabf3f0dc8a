"""Every step of compilation computes the corpus's expected values, and so does its text."""

import pytest

import cli
from arrays import assert_same
from corpus import CASES, NETWORKS_AND_TABLES, RUNNABLE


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
    def graph_lines(text):
        # A plan is printed as comments.
        return [line for line in text.splitlines() if line and not line.startswith("#")]

    path = tmp_path / "step.txt"
    previous = None
    for name in cli.passes():
        text = cli.report("print", case.model, "--after", name)["text"]
        if text == previous:
            continue
        previous = text
        path.write_text(text)
        reads_back = graph_lines(cli.report("print", path)["text"]) == graph_lines(text)
        assert reads_back, f"after {name}"
        assert_same(cli.run(path, case.inputs), case.expected, f"the text after {name}")


@pytest.mark.parametrize("case", CASES)
def test_verify_passes(case):
    report = cli.report("verify", case.model, *cli.target("ethos-u55-128"))
    assert report["ok"]
    assert bool(report["not_checked"]) == case.has_custom_operators
