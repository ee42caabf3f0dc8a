"""Draws a whole graph, with inputs and compiler flags."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import cli
from arrays import Array
from generator import arithmetic, movement, weighted
from generator.draft import Draft
from model_file import operator_names

Maker = Callable[[Draft], None]

ALL = ("int8", "uint8", "int16")
SIGNED = ("int8", "int16")
BYTES = ("int8", "uint8")


@dataclass(frozen=True)
class Kind:
    make: Maker
    types: tuple[str, ...] = ALL  # those that a peer has a kernel for
    weight: int = 1


def _each(make: Callable[..., None], names: str, types: tuple[str, ...] = ALL, weight: int = 1) -> list[Kind]:
    return [Kind(partial(make, name=name), types, weight) for name in names.split()]


KINDS = [
    Kind(weighted.convolution, weight=8),
    Kind(weighted.depthwise_convolution, weight=4),
    Kind(weighted.transposed_convolution, weight=2),
    Kind(weighted.fully_connected, weight=3),
    Kind(weighted.batch_matmul, SIGNED),
    Kind(weighted.lstm, ("int8",)),
    *_each(weighted.pool, "AVERAGE_POOL_2D MAX_POOL_2D", weight=2),
    *_each(arithmetic.binary, "ADD SUB MUL", weight=3),
    *_each(arithmetic.binary, "MINIMUM MAXIMUM"),
    *_each(arithmetic.binary, "SQUARED_DIFFERENCE", SIGNED),
    *_each(arithmetic.unary, "RELU RELU6 LEAKY_RELU"),
    *_each(arithmetic.unary, "ABS EXP", SIGNED),
    *_each(arithmetic.unary, "RELU_N1_TO_1 RELU_0_TO_1 HARD_SWISH GELU", BYTES),
    *_each(arithmetic.unary, "ELU", ("int8",)),
    *_each(arithmetic.of_positive_values, "LOG RSQRT", SIGNED),
    *_each(arithmetic.sigmoid, "LOGISTIC TANH"),
    *_each(arithmetic.reduction, "MEAN", weight=2),
    *_each(arithmetic.reduction, "SUM REDUCE_MAX REDUCE_MIN"),
    Kind(arithmetic.multiply_then_maximum),
    Kind(arithmetic.prelu),
    Kind(arithmetic.softmax, weight=2),
    Kind(arithmetic.requantise, weight=2),
    Kind(arithmetic.argmax, BYTES),
    Kind(arithmetic.float_island),
    Kind(movement.reshape, weight=2),
    Kind(movement.expand_dims),
    Kind(movement.squeeze),
    Kind(movement.concatenation, weight=3),
    Kind(movement.pack),
    Kind(movement.unpack),
    Kind(movement.split),
    Kind(movement.split_unevenly),
    Kind(movement.box_slice),
    Kind(movement.strided_slice, weight=2),
    *_each(movement.pad, "PAD PADV2"),
    Kind(movement.mirror_pad),
    Kind(movement.transpose, weight=2),
    Kind(movement.reverse),
    Kind(movement.tile),
    *_each(movement.resize, "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR"),
    Kind(movement.gather),
    Kind(movement.depth_to_space, BYTES),
]


@dataclass
class Sample:
    model: Any
    inputs: list[Array]
    flags: list[str]


def draw(seed: int, attempt: int) -> Sample:
    # The seeds take the kinds in turn, so that a short run has them all.
    featured = KINDS[seed % len(KINDS)]
    random = np.random.default_rng([seed, attempt])
    draft = Draft(random, str(random.choice([*featured.types, "int8"])))
    featured.make(draft)
    for _ in range(draft.one_of([0, 1, 2, 3, 4, 6, 10])):
        kinds = [kind for kind in KINDS if draft.dtype in kind.types for _ in range(kind.weight)]
        draft.one_of(kinds).make(draft)
    draft.finish()

    flags = [*cli.target(draft.one_of(cli.ACCELERATORS)), "--optimise", draft.one_of(["Performance", "Size"])]
    if draft.chance(0.3):
        names = operator_names(draft.model.table)
        flags += ["--ignore-ops", ",".join(sorted({draft.one_of(names), draft.one_of(names)}))]
    if draft.chance(0.2):
        flags.append("--exact")
    return Sample(draft.model.table, draft.inputs, flags)
