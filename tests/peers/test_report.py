"""`export --to html`, and the buffers that it finds in Vela's streams."""

import json
from pathlib import Path

import numpy as np
import pytest

import cli
from model_builder import ModelBuilder, options
from vela_compiler import compiled_by_vela

SIDE = 64


def convolutions(path: Path, channels: int, layers: int) -> Path:
    """One channel in and out, and `channels` between the layers."""
    model = ModelBuilder()
    graph = model.main
    x = graph.input([1, SIDE, SIDE, 1], "int8", 0.1)
    random = np.random.default_rng(1)
    for depth in [channels] * (layers - 1) + [1]:
        weights = graph.constant(random.integers(-127, 128, (depth, 3, 3, x.shape[3]), np.int8), 0.004)
        bias = graph.constant(random.integers(-999, 999, depth, np.int32), x.scale * weights.scale)
        y = graph.tensor([1, SIDE, SIDE, depth], "int8", 0.1)
        graph.operator("CONV_2D", [x, weights, bias], [y], options("Conv2D", strideW=1, strideH=1))
        x = y
    graph.output(x)
    return model.write(path)


@pytest.mark.parametrize(("channels", "spare"), [(16, 0), (17, 15)])
def test_padding_is_the_spare_channels_of_two_feature_maps(channels: int, spare: int, tmp_path: Path) -> None:
    compiled = compiled_by_vela(convolutions(tmp_path / "model.tflite", channels, 3), "ethos-u55-128")
    (arena,) = cli.report("export", compiled, "--to", "html", "-o", tmp_path / "report.html")["regions"]
    assert arena["padding_bytes"] == 2 * SIDE * SIDE * spare
    assert 2 * SIDE * SIDE * (channels + spare) <= arena["peak_bytes"] <= arena["bytes"]
    assert ("is padding" in (tmp_path / "report.html").read_text()) == (spare > 0)


def test_a_cascade_has_stripes_and_rolling_buffers(tmp_path: Path) -> None:
    compiled = compiled_by_vela(convolutions(tmp_path / "model.tflite", 16, 3), "ethos-u55-128", "--optimise", "Size")
    (arena,) = cli.report("export", compiled, "--to", "html", "-o", tmp_path / "report.html")["regions"]
    assert 0.9 * arena["bytes"] <= arena["peak_bytes"] <= arena["bytes"] < SIDE * SIDE * 16
    page = (tmp_path / "report.html").read_text()
    assert "Cascade of 3 layers" in page
    assert "stripe 2 of" in page
    assert page.count("\nrolling buffer, ") == 2


def test_a_dedicated_sram_is_a_region_of_its_own(tmp_path: Path) -> None:
    compiled = compiled_by_vela(convolutions(tmp_path / "model.tflite", 16, 3), "ethos-u65-256")
    arena, sram = cli.report("export", compiled, "--to", "html", "-o", tmp_path / "report.html")["regions"]
    assert (arena["name"], sram["name"]) == ("arena", "dedicated SRAM")
    assert sram["peak_bytes"] >= 2 * SIDE * SIDE * 16


def test_a_report_is_written_past_its_budget_but_never_over_the_model(tmp_path: Path) -> None:
    model = convolutions(tmp_path / "model.tflite", 16, 2)
    result = cli.call("export", model, "--to", "html", "-o", tmp_path / "report.html", "--max-sram", 100, "--json")
    assert (result.returncode, json.loads(result.stdout)["fits"]) == (1, False)
    assert "No, it does not fit" in (tmp_path / "report.html").read_text()
    before = model.read_bytes()
    assert cli.call("export", model, "--to", "html", "-o", model).returncode == 2
    assert model.read_bytes() == before
