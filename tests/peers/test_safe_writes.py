"""Whatever happens during an export, the old files stay whole; and the same input always gives the same bytes."""

import os
import signal
import stat
import subprocess

import numpy as np
import pytest

import cli
from corpus import select
from firmware import STAND_INS
from sample_models import dense_chain, sample_input

# Each with a file that it writes.
WRITERS = {
    "compile m.tflite -o out/m.tflite": "m.tflite",
    "compile m.tflite --output-format raw -o out/m.npz": "m.npz",
    "m.tflite --output-dir out": "m_vela.tflite",
    "run m.tflite --input x.npy --all-tensors --output-dir out": "output_0.npy",
    "export m.tflite --to c --input x.npy -o out": "m_model.h",
    **{f"export m.tflite --to {to} -o out/m.{to}": f"m.{to}" for to in ["tosa", "mlir", "dot", "svg", "html"]},
}
each_writer = pytest.mark.parametrize("words", WRITERS)
NO_SIGNAL = 0


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dense_chain().write(tmp_path / "m.tflite")
    np.save("x.npy", sample_input())
    return tmp_path


@pytest.fixture(scope="module")
def mishap(tmp_path_factory):
    library = tmp_path_factory.mktemp("mishap") / "mishap.so"
    subprocess.run(["gcc", "-shared", "-fPIC", "-x", "c", STAND_INS / "mishap.c.in", "-o", library], check=True)
    return lambda write, sent: ["env", f"LD_PRELOAD={library}", f"MISHAP_WRITE={write}", f"MISHAP_SIGNAL={int(sent)}"]


def call(words, *before):
    # A test run that was started in the background would pass on that it ignores Ctrl-C.
    command = ["env", "--default-signal=INT", *before, cli.PROGRAM, *words.split()]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def old_outputs(words, folder):
    cli.report(*words.split())
    paths = list((folder / "out").iterdir())
    for path in paths:
        path.write_text("the old file")
    return paths


@each_writer
@pytest.mark.parametrize("sent", [NO_SIGNAL, signal.SIGINT, signal.SIGKILL], ids=["full disk", "Ctrl-C", "kill"])
def test_a_mishap_in_the_first_or_the_last_file_changes_nothing(words, sent, mishap, folder):
    count = len(old_outputs(words, folder))
    before = contents(folder)
    for write in {1, count}:
        result = call(words, *mishap(write, sent))
        assert result.returncode == (-sent or 2), result.stderr
        assert sent or "cannot write: No space left on device" in result.stderr
        assert contents(folder) == before


@each_writer
def test_a_kill_makes_no_folder(words, mishap, folder):
    before = contents(folder)
    assert call(words, *mishap(1, signal.SIGKILL)).returncode == -signal.SIGKILL
    assert contents(folder) == before


@each_writer
@pytest.mark.parametrize("locked", ["folder", "file"])
def test_what_is_read_only_is_named_and_kept(words, locked, folder):
    old_outputs(words, folder)
    before = contents(folder)
    path = folder / "out" / ("" if locked == "folder" else WRITERS[words])
    path.chmod(0o555)
    # Permissions do not hold for root, unless it gives that up.
    result = call(words, *["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0))
    path.chmod(0o755)
    assert result.returncode == 2
    assert "out/" in result.stderr
    assert "cannot write: Permission denied" in result.stderr
    assert contents(folder) == before


@each_writer
@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
@pytest.mark.parametrize("source", ["m.tflite", "mine.ini"])
def test_the_output_is_never_an_input(words, link, source, folder):
    (folder / "mine.ini").write_text("[Memory_Mode.Mine]\ninherit=Memory_Mode.Shared_Sram\n")
    (folder / "out").mkdir()
    getattr(folder / "out" / WRITERS[words], link)(folder / source)
    before = contents(folder)
    result = call(f"{words} --config ./mine.ini --system-config Ethos_U55_High_End_Embedded --memory-mode Mine")
    assert result.returncode == 2
    assert "would replace an input" in result.stderr
    assert contents(folder) == before


@pytest.mark.parametrize("output", ["m.tflite", "./m.tflite", "absent/../m.tflite"])
def test_nor_under_another_spelling(output, folder):
    before = contents(folder)
    assert "would replace an input" in call(f"compile m.tflite -o {output}").stderr
    assert contents(folder) == before


def test_a_replaced_file_keeps_its_permissions_and_its_links(folder):
    (folder / "real.tflite").write_text("the old file")
    (folder / "real.tflite").chmod(0o640)
    (folder / "link.tflite").symlink_to("real.tflite")
    cli.compile_to(folder / "m.tflite", folder / "link.tflite")
    assert (folder / "link.tflite").is_symlink()
    assert (folder / "real.tflite").read_bytes()[4:8] == b"TFL3"
    assert stat.S_IMODE((folder / "real.tflite").stat().st_mode) == 0o640


@pytest.mark.parametrize("words", ["print m.tflite", "--help"])
def test_standard_output_on_a_full_disk_is_an_error(words):
    result = call(words, "sh", "-c", '"$@" >/dev/full', "sh")
    assert (result.returncode, result.stderr) == (2, "standard output cannot be written.\n")


@each_writer
def test_the_same_bytes_each_time(words, folder):
    cli.report(*words.split())
    first = contents(folder)
    old_outputs(words, folder)
    cli.report(*words.split(), "--threads", 1)
    assert contents(folder) == first


@pytest.mark.parametrize("case", select("models/mobilenet_v2_224_int8", "models/yolov8n_320_int8"))
@pytest.mark.parametrize("goal", ["Size", "Performance"])
def test_the_same_bytes_on_any_number_of_threads(case, goal, folder):
    inputs = cli.input_flags(case.inputs, folder)
    results = []
    for threads in [1, 2, 7]:
        cli.compile_to(case.model, folder / "c.tflite", "--optimise", goal, "--threads", threads)
        cli.report("run", "c.tflite", *inputs, "--output-dir", "out", "--threads", threads)
        results.append(contents(folder))
    assert results[0] == results[1] == results[2]
