"""In 1 GB of address space, a file past a limit is refused by that limit, and running out of memory is said."""

import subprocess

import pytest

import cli
from oversized_files import FILES, capped


def failure(command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=cli.HANG_SECONDS)
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    return result.stderr


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_past_a_limit(file, tmp_path):
    assert file.message in failure([*capped(), "info", file.write(tmp_path)])


@pytest.mark.parametrize("threads", [1, 8])
def test_too_little_memory_below_the_limits(threads, tmp_path):
    model = tmp_path / "model.txt"
    model.write_text("%x = input : i8[8192,16000] scale 1\n%y = tfl.abs %x\noutput %y\n")
    assert "not enough memory" in failure([*capped(), "verify", model, "--threads", threads])
