"""Inner feature maps against TFLite Micro's, since a classifier's few outputs hide most errors."""

import numpy as np
import pytest

import cli
import runtimes
from arrays import assert_same
from corpus import NETWORKS, NETWORKS_AND_TABLES, select
from model_file import load_model, operator_name
from vela_compiler import compiled_by_vela

# These need no command of their own.
FOLDED = {"RESHAPE", "PAD"}


def is_written_by(commands, feature_map):
    """Whether commands wrote the whole map: at once, or as stripes of rows, each in slices of channels."""
    wanted = feature_map.reshape(-1, feature_map.shape[-1])
    pixel = channel = 0
    for command in commands:
        piece = command.reshape(-1, command.shape[-1])
        if np.array_equal(piece, wanted[pixel : pixel + len(piece), channel : channel + piece.shape[1]]):
            channel += piece.shape[1]
            if channel == wanted.shape[1]:
                pixel, channel = pixel + len(piece), 0
    return pixel == len(wanted)


def maps_never_written(case, compiled_file):
    model = load_model(case.model)
    maps = runtimes.micro_tensors(case.model.read_bytes(), case.inputs)
    commands = cli.trace(compiled_file, case.inputs).commands
    return [
        f"operator {index}, {operator_name(model, operator)}"
        for index, operator in enumerate(model.subgraphs[0].operators)
        if operator_name(model, operator) not in FOLDED and not is_written_by(commands, maps[operator.outputs[0]])
    ]


@pytest.mark.parametrize("case", NETWORKS_AND_TABLES + select("transformer_int8", "yolov8n_320_int8"))
def test_source_computes_every_map(case):
    ours = cli.trace(case.model, case.inputs).tensors
    for index, expected in runtimes.micro_tensors(case.model.read_bytes(), case.inputs).items():
        assert_same([ours[index]], [expected], f"#{index}")


@pytest.mark.parametrize("accelerator", cli.COMMON_ACCELERATORS)
@pytest.mark.parametrize("case", NETWORKS)
def test_our_commands_write_every_map(case, accelerator, compiled):
    assert maps_never_written(case, compiled(case.model, accelerator).path) == []


@pytest.mark.parametrize("goal", ["Performance", "Size"])
@pytest.mark.parametrize("accelerator", cli.COMMON_ACCELERATORS)
@pytest.mark.parametrize("case", NETWORKS)
def test_velas_commands_write_every_map(case, accelerator, goal):
    assert maps_never_written(case, compiled_by_vela(case.model, accelerator, "--optimise", goal)) == []
