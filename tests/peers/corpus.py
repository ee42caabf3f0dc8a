"""The cases of the corpus that NPUSCOPE_CORPUS names. Without it there are none, and their tests are skipped."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from arrays import Array

GROUPS = ["operators", "field", "models"]


@dataclass(frozen=True)
class Case:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def model(self) -> Path:
        return self.folder / "model.tflite"

    @property
    def inputs(self) -> list[Array]:
        return self._arrays("input")

    @property
    def expected(self) -> list[Array]:
        return self._arrays("expected")

    @property
    def operators(self) -> list[str]:
        return list(self._notes()["operators"])

    @property
    def has_custom_operators(self) -> bool:
        return not all(name.isupper() for name in self.operators)

    @property
    def expected_is_micros(self) -> bool:
        return self._notes()["expected_from"] in ("both", "micro")

    def _notes(self) -> dict[str, str | list[str]]:
        return dict(json.loads((self.folder / "case.json").read_text()))

    def _arrays(self, stem: str) -> list[Array]:
        count = len(list(self.folder.glob(f"{stem}_*.npy")))
        return [np.load(self.folder / f"{stem}_{index}.npy") for index in range(count)]


def _find_cases() -> list[Case]:
    root = os.environ.get("NPUSCOPE_CORPUS")
    if not root:
        return []
    return [Case(folder) for group in GROUPS for folder in sorted((Path(root).absolute() / group).iterdir())]


CASES = _find_cases()


def select(*patterns: str) -> list[Case]:
    """The cases whose names match. A pattern that matches nothing is an error, so that no test is lost unseen."""
    selected = []
    for pattern in patterns:
        matches = [case for case in CASES if case.folder.match(pattern)]
        if CASES and not matches:
            raise LookupError(f"the corpus has no case {pattern}")
        selected += matches
    return selected


# Running these needs no kernel of the model's author.
RUNNABLE = [case for case in CASES if not case.has_custom_operators]

# Whole networks in which every operator belongs on the NPU, and is exact there.
NETWORKS = select(
    "kws_int8",
    "vww_int8",
    "resnet8_int8",
    "ad01_int8",
    "person_detect",
    "micro_speech_quantized",
    "hello_world_int8",
    "mobilenet_v2_224_int8",
)
NETWORKS_AND_TABLES = NETWORKS + select("softmax_*_int8", "logistic_*_int8", "tanh_*_int8")
