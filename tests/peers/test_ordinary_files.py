"""Files as editors, spreadsheets and NumPy save them give what the plain ones do, in any folder and any locale."""

import codecs
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import cli
from arrays import assert_same
from model_builder import ModelBuilder, options
from runtimes import micro
from sample_models import WIDTH, add_like, dense_chain, sample_input

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-8 mark": lambda text: text.encode("utf-8-sig"),
    "utf-16le": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "blank lines": lambda text: ("\n \n" + text.replace("\n", " \n\t\n")).encode(),
    "indented": lambda text: text.replace("\n", "\n  ").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}

INI = """[System_Config.Büro]
core_clock=250e6
axi0_port=Sram
axi1_port=OffChipFlash
Sram_clock_scale=1.0
OffChipFlash_clock_scale=0.125
[System_Config.Board]
inherit=System_Config.Büro
OffChipFlash_read_latency=640
[Memory_Mode.Mine]
const_mem_area=Axi1
arena_mem_area=Axi0
cache_mem_area=Axi0
"""
INI_FORMS = SAVED_AS | {
    "upper case": lambda text: text.upper().encode(),
    "lower case": lambda text: text.lower().encode(),
    "colons": lambda text: text.replace("=", " : ").encode(),
    "decimal commas": lambda text: text.replace("0.125", "0,125").replace("1.0", "1,0").encode(),
    "comments": lambda text: ("; é\n" + text.replace("\n", " ; why\n# more\n")).encode(),
}
BOARD = ["--config", "./board.ini", "--system-config", "Board", "--memory-mode", "Mine"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dense_chain().write(tmp_path / "m.tflite")
    return tmp_path


def estimate(content):
    Path("board.ini").write_bytes(content)
    reply = cli.report("estimate", "m.tflite", *cli.target("ethos-u55-128"), *BOARD)
    assert reply["warnings"] == []
    assert reply["milliseconds"] == pytest.approx(reply["cycles"] / 250e3)
    return reply["cycles"]


@pytest.mark.parametrize("form", INI_FORMS)
def test_a_configuration(form):
    plain = estimate(INI.encode())
    assert estimate(INI_FORMS[form](INI)) == plain
    assert estimate(INI_FORMS[form](INI.replace("640", "64"))) < plain


@pytest.mark.parametrize("value", ["1,250", "1.250", "64 cycles", "1,000,000"])
def test_a_number_that_could_be_misread_is_refused(value):
    Path("board.ini").write_text(INI.replace("640", value))
    result = cli.call("estimate", "m.tflite", *BOARD)
    assert result.returncode == 2
    assert f"board.ini: line 9: [System_Config.Board]: OffChipFlash_read_latency is '{value}'" in result.stderr


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("language", ["mlir", "graph text"])
def test_a_model_as_text(language, form, folder):
    if language == "mlir":
        cli.report("export", "m.tflite", "--to", "mlir", "-o", "text")
    else:
        Path("text").write_text(cli.report("print", "m.tflite")["text"])
    Path("SAVED.MLIR").write_bytes(SAVED_AS[form](Path("text").read_text()))
    assert_same(cli.run(folder / "SAVED.MLIR", [sample_input()]), micro(dense_chain().build(), [sample_input()]))


CLASSES = ["cat", "dog", "Émeu", "ant", "bee", "fox", "owl", "yak"]
LABEL_FORMS = SAVED_AS | {
    "upper case": lambda text: text.upper().encode(),
    "semicolons": lambda text: text.replace(",", ";").encode(),
    "tabs": lambda text: text.replace(",", "\t").encode(),
    "spaces": lambda text: text.replace(",", " ").encode(),
    "quoted": lambda text: ('"' + text.strip().replace(",", '","').replace("\n", '"\n"') + '"').encode(),
    "spare columns": lambda text: text.replace("\n", ",,\n").encode(),
}


@pytest.mark.parametrize("form", LABEL_FORMS)
def test_labels(form):
    Path("samples").mkdir()
    rows = ["file,label"]
    for seed in reversed(range(4)):
        np.save(f"samples/s{seed}.npy", sample_input(seed))
        best = micro(dense_chain().build(), [sample_input(seed)])[0].argmax()
        rows.append(f"s{seed}.npy,{CLASSES[best - (seed == 0)]}")
    Path("labels.csv").write_bytes(LABEL_FORMS[form]("\n".join(rows) + "\n"))
    Path("classes.txt").write_bytes(SAVED_AS.get(form, str.encode)("\n".join(CLASSES) + "\n"))
    reply = cli.report(
        "compare", "m.tflite", "--input", "samples", "--labels", "labels.csv", "--classes", "classes.txt"
    )
    assert reply["models"][-1]["accuracy"] == 0.75


def doubler():
    model = ModelBuilder()
    x = model.main.input([1, 2, 3, 4], "int16", 0.25)
    model.main.operator("ADD", [x, x], [y := add_like(model.main, x)], options("Add"))
    model.main.output(y)
    return model


VALUES = np.arange(-600, 600, 50, dtype=np.int16).reshape(1, 2, 3, 4)


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["<i2", ">i2", "<f2", ">f4", "<f8"])
def test_an_array(dtype, order, version, folder):
    is_real = "f" in dtype
    values = np.asarray((VALUES / 4 if is_real else VALUES)[0 if version == 2 else ...], dtype, order)
    with Path("x.npy").open("wb") as file:
        np.lib.format.write_array(file, values, (version, 0))
    reply = cli.report("run", doubler().write(folder / "m.tflite"), "--input", "x.npy", "--output-dir", ".")
    assert_same([np.load("output_0.npy")], [2 * VALUES])
    assert ["quantised with scale 0.25" in note for note in reply["warnings"]] == [True] * is_real


def test_a_stack_of_samples_in_fortran_order():
    stack = np.concatenate([sample_input(seed) for seed in range(5)])
    np.save("stack.npy", np.asfortranarray(stack))
    np.save("labels.npy", [micro(dense_chain().build(), [x.reshape(1, WIDTH)])[0].argmax() for x in stack])
    reply = cli.report("compare", "m.tflite", "--input", "stack.npy", "--labels", "labels.npy")
    assert reply["models"][-1]["accuracy"] == 1


@pytest.mark.parametrize("flag", ["--max-flash", "--max-sram", "--arena-cache-size"])
def test_a_size_is_read_as_people_write_it(flag):
    def said(size):
        result = cli.call("compile", "m.tflite", "-o", "out.tflite", flag, size)
        return result.stdout + result.stderr

    assert said("010") == said("0xA") == said("10") != said("8")
    assert said("1 KiB") == said("1024")
    for size in ["", "-1", "1,250", "many"]:
        assert f"{flag}: '{size}' is not a size" in said(size)


def test_any_folder_and_any_locale(folder):
    """Turkish has a decimal comma, and an I whose lower case is not i."""
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "UTF-8", folder / "tr_TR.UTF-8"], check=True)

    def everything(place, **locale):
        place.mkdir()
        dense_chain().write(place / "größe 1,5.tflite")
        np.save(place / "入力 é.npy", sample_input() / 20)
        (place / "board.ini").write_text(INI.upper())
        model, printed = place / "größe 1,5.tflite", []
        for words in [
            [model, "--output-dir", place],
            ["run", model, "--input", place / "入力 é.npy", "--output-dir", place],
            ["estimate", model],
            *(["export", model, "--to", to, "-o", place / f"é .{to}"] for to in ["mlir", "svg", "c", "dot"]),
        ]:
            command = [cli.PROGRAM, *words, *BOARD[2:], "--config", place / "board.ini"]
            result = subprocess.run(command, env=os.environ | locale, capture_output=True, text=True, check=True)
            printed += [] if words[0] == "run" else [result.stdout.replace(str(place), "")]
        files = [path for path in place.rglob("*") if path.is_file()]
        return printed, {path.name: path.read_bytes().replace(bytes(place), b"") for path in files}

    turkish = everything(folder / "Ölçü 模型 #1 %20", LOCPATH=str(folder), LC_ALL="tr_TR.UTF-8")
    assert turkish == everything(folder / "plain", LC_ALL="C")
