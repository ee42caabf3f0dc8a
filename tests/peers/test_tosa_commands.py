"""Commands that are about the NPU, given `--target tosa` or TOSA that the NPU cannot run."""

import pytest

import cli
from sample_models import dense_chain

TOSA = ("--target", "tosa")


@pytest.fixture
def model(tmp_path):
    return dense_chain().write(tmp_path / "model.tflite")


def test_info_still_describes_the_model(model):
    assert cli.report("info", model, *TOSA)["operators"] == cli.report("info", model)["operators"]


def test_estimate_says_that_there_is_no_stream(model):
    with pytest.raises(cli.CommandFailed, match=r"status 2: .*nothing to estimate"):
        cli.report("estimate", model, *TOSA)


def test_tosa_is_never_written_under_the_name_of_a_tflite_file(model, tmp_path):
    with pytest.raises(cli.CommandFailed, match=r"status 2: .*should end in \.tosa"):
        cli.compile_to(model, tmp_path / "out.tflite", *TOSA)
    assert not (tmp_path / "out.tflite").exists()


def test_tables_takes_a_model_that_cannot_be_lowered(tmp_path):
    path = tmp_path / "division.txt"
    path.write_text("%a = input : i32[4]\n%b = input : i32[4]\n%y = tosa.intdiv %a, %b : i32[4]\noutput %y\n")
    assert cli.report("tables", path)["tables"] == []
