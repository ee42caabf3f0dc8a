"""Tests that hold npuscope-cli to outside truth: the corpus, TFLite Micro, LiteRT and Vela."""

import pytest

import cli
from corpus import Case


def pytest_sessionstart() -> None:
    if not cli.PROGRAM.is_file():
        raise pytest.UsageError(f"{cli.PROGRAM} is missing: run ./dev build, or set NPUSCOPE_CLI")


def pytest_make_parametrize_id(val: object) -> str | None:
    return val.name if isinstance(val, Case) else None
