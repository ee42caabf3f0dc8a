"""Tests that hold npuscope-cli to outside truth: the corpus, TFLite Micro, LiteRT and Vela."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import pytest

import cli
from corpus import Case
from vela_matrix import CHOICE, Entry


def pytest_sessionstart() -> None:
    if not cli.PROGRAM.is_file():
        raise pytest.UsageError(f"{cli.PROGRAM} is missing: run ./dev build, or set NPUSCOPE_CLI")


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    terminalreporter.write_line(f"To repeat this sample of Vela's compilations: NPUSCOPE_VELA_SAMPLE={CHOICE}")


def pytest_make_parametrize_id(val: object) -> str | None:
    return val.name if isinstance(val, Case | Entry) else None


@pytest.fixture(scope="session")
def compiled(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., cli.Compilation]:
    """compiled(model, accelerator, *flags), made once for all the tests that ask."""

    @cache
    def compile_once(model: Path, accelerator: str = "ethos-u55-128", *flags: str) -> cli.Compilation:
        path = tmp_path_factory.mktemp("compiled") / "model.tflite"
        return cli.Compilation(path, cli.compile_to(model, path, *cli.target(accelerator), *flags))

    return compile_once
