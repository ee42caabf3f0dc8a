"""A name from a model stays text, as outside parsers read what we write. test_firmware.py does the same for C."""

import csv
import json
import subprocess
import unicodedata
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

import cli
from model_builder import ModelBuilder
from sample_models import add_dense, add_input, add_like, dense_chain, sample_input

MARKUP = ['"];a->b[c="', "<script>a</script>", "'><b x='", "&lt;\\N\\", "{0}%s%n"]
CONTROLS = ["\x1b]0;a\x07\x1b[2J", "a\rb\nc\x08\x7f", "\x9b2J\u202eb\u2028", b"\xff\xc0\x80\x00a"]
PATHS = ["../../../a", "/a"]


def named(name, unknown_operator=False):
    model = ModelBuilder()
    graph = model.main
    y = add_dense(graph, add_input(graph))
    if unknown_operator:
        graph.operator("VENDOR", [y], [y := add_like(graph, y)])
        model.table.operatorCodes[-1].customCode = name
    graph.output(y)
    model.signature("serve", graph, {}, {"y": y})
    model.table.signatureDefs[0].signatureKey = model.table.description = graph.table.name = name
    for tensor in graph.table.tensors:
        tensor.name = name
    return model


def exported(name, to, folder):
    cli.report("export", named(name, True).write(folder / "m.tflite"), "--to", to, "-o", folder / to)
    return folder / to


def read_dot(path):
    graph = json.loads(subprocess.run(["dot", "-Tjson", path], capture_output=True, check=True).stdout)
    texts = [step["text"] for node in graph["objects"] for step in node["_ldraw_"] if "text" in step]
    return [node["name"] for node in graph["objects"]] + [len(graph["edges"])], texts


def read_svg(path):
    root = ElementTree.parse(path).getroot()
    return [(element.tag, *element.attrib) for element in root.iter()], list(root.itertext())


def read_html(path):
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, *dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(path.read_text())
    # The resolver's line is C++, and has that language's escapes.
    return tags, [text for text in texts if not text.startswith("Resolver:")]


@pytest.mark.parametrize("name", MARKUP + CONTROLS, ids=repr)
@pytest.mark.parametrize(("to", "read"), [("dot", read_dot), ("svg", read_svg), ("html", read_html)])
def test_a_document_has_the_structure_that_a_plain_name_gives(to, read, name, tmp_path):
    expected, plain_texts = read(exported("plainly", to, tmp_path))
    structure, texts = read(exported(name, to, tmp_path))
    assert structure == expected
    if name in MARKUP:
        assert sum(text.count(name) for text in texts) == sum(text.count("plainly") for text in plain_texts) > 0


@pytest.mark.parametrize("name", CONTROLS, ids=repr)
@pytest.mark.parametrize("flags", [[], ["--json"]], ids=["text", "json"])
def test_nothing_steers_the_terminal(name, flags, tmp_path):
    source, odd = named(name).write(tmp_path / "\x1b[2J.tflite"), named(name, True).write(tmp_path / "odd")
    compiled, inputs = tmp_path / "\x1b[1m", cli.input_flags([sample_input()], tmp_path)
    for words in [
        ["compile", source, "-o", compiled],
        ["compile", odd, "-o", compiled.with_name("unused"), "--max-sram", 1],
        [odd, "--output-dir", tmp_path, "--show-cpu-operations"],
        *([command, odd] for command in ["info", "print", "verify", "estimate", "sweep"]),
        *([command, compiled, "--source", source] for command in ["info", "disassemble", "check", "estimate"]),
        *(["run", model, *inputs, "--all-tensors", "--output-dir", tmp_path] for model in [source, odd]),
        ["compare", source, compiled],
        ["info", tmp_path / "absent\x1b[2J"],
    ]:
        result = subprocess.run([cli.PROGRAM, *map(str, words), *flags], capture_output=True, check=False)
        text = (result.stdout + result.stderr).decode().replace("\n", "")
        assert text
        assert [c for c in text if unicodedata.category(c) in ("Cc", "Cf", "Zl")] == [], words


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@A1", " =1", "\t=1", "a;=1", 'a",=1', "a\n=1"], ids=repr)
@pytest.mark.parametrize("separator", [",", ";"])
def test_no_cell_is_a_formula(name, separator, tmp_path):
    cli.report(dense_chain().write(tmp_path / f"{name}.tflite"), "--output-dir", tmp_path / "out")
    with next((tmp_path / "out").glob("*.csv")).open(newline="") as file:
        titles, cells = csv.reader(file, delimiter=separator)
    assert separator == ";" or len(cells) == len(titles)
    assert [cell for cell in cells if cell.lstrip(' \t"').startswith(tuple("=+-@"))] == []


@pytest.mark.parametrize("name", PATHS)
def test_no_name_becomes_a_path(name, tmp_path):
    def written(name):
        out = tmp_path / str(len(name)) / "a/b/c/out"
        source = named(name).write(tmp_path / "m.tflite")
        cli.report("run", source, *cli.input_flags([sample_input()], tmp_path), "--all-tensors", "--output-dir", out)
        cli.report("export", source, "--to", "c", "-o", out)
        cli.report(source, "--output-dir", out)
        cli.report("disassemble", out / "m_vela.tflite", "--source", source, "--weights", out)
        return {Path(*path.parts[len(tmp_path.parts) + 1 :]) for path in out.parents[3].rglob("*")}

    assert written(name) == written("plain")
