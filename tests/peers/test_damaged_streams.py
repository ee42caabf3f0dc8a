"""A damaged stream gets a message with its offset, and takes little memory."""

import os
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

import cli
from corpus import select
from executorch_file import Instruction, bin_stream, program, tensor
from model_file import buffer_bytes, load_model, npu_operators, write_model
from sample_models import WIDTH, dense_chain, sample_input
from vela_compiler import compiled_by_vela

MOST_KIB = 200 * 1024
FIRST_COMMAND = 32
LONG_COMMAND = 0x4000
OUTPUT_SIZES = [0x111, 0x112, 0x113]
SIZES = [0x104, *OUTPUT_SIZES, 0x120, 0x121]
AREA = [0x111, 0x112]
TILE_SIZES = [0x10A, 0x10B, 0x10C, 0x11A, 0x11B, 0x11C]
ROW_STRIDES = [0x4005, 0x4015]
DMA_LENGTH = 0x4032
COMMANDS = ["run", "info", "disassemble", "estimate", "check", "compare", "tables"]

# A child's peak starts at its parent's, so a small process stands between.
MEASURE = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(status, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def outcome(command, path, inputs):
    """The exit status and all that is printed by a command that must neither crash nor take much memory."""
    with tempfile.TemporaryDirectory() as folder:
        flags = {"run": [*cli.input_flags(inputs, Path(folder)), "--output-dir", folder], "compare": [path]}
        arguments = [sys.executable, "-S", "-c", MEASURE, cli.PROGRAM, command, path, *flags.get(command, [])]
        result = subprocess.run(arguments, capture_output=True, text=True, timeout=cli.HANG_SECONDS, check=True)
    status, peak = map(int, result.stdout.split())
    assert status in ((0, 1, 2) if command in ("check", "compare") else (0, 2)), result.stderr
    assert "fault in npuscope" not in result.stderr
    assert peak < MOST_KIB
    return status, result.stderr


class Victim:
    """A compiled file, open for damage."""

    def __init__(self, path):
        self.model = load_model(path)
        self.payload, self.constants, self.scratch = (
            self.model.subgraphs[0].tensors[index] for index in npu_operators(self.model)[0].inputs[:3]
        )
        self.stream = bytearray(buffer_bytes(self.model, self.payload.buffer))

    def commands(self):
        """The position in the payload and the code of each."""
        position = FIRST_COMMAND
        while position < len(self.stream):
            [code] = struct.unpack_from("<H", self.stream, position)
            yield position, code
            position += 8 if code & LONG_COMMAND else 4

    def set_parameters(self, codes, value):
        for position, code in list(self.commands()):
            if code in codes:
                struct.pack_into("<H", self.stream, position + 2, value)

    def set_payloads(self, codes, value):
        for position, code in list(self.commands()):
            if code in codes:
                struct.pack_into("<I", self.stream, position + 4, value)

    def write(self, folder):
        self.model.buffers[self.payload.buffer].data = np.frombuffer(self.stream, np.uint8)
        self.payload.shape = [len(self.stream)]
        path = folder / "damaged.tflite"
        path.write_bytes(write_model(self.model))
        return path


@pytest.fixture
def source(tmp_path):
    return dense_chain().write(tmp_path / "model.tflite")


@pytest.fixture
def victim(source):
    return Victim(compiled_by_vela(source, "ethos-u55-128"))


def assert_refused(command, victim, folder, pattern):
    status, message = outcome(command, victim.write(folder), [sample_input()])
    assert status == 2
    assert re.search(pattern, message), message


@pytest.mark.parametrize("command", COMMANDS)
def test_cut_short(command, victim, tmp_path):
    whole = len(victim.stream)
    del victim.stream[100:]
    assert_refused(command, victim, tmp_path, f"cut short: it has 100 bytes and needs {whole}")


@pytest.mark.parametrize("command", COMMANDS)
def test_unknown_opcode(command, victim, tmp_path):
    position, _ = list(victim.commands())[20]
    struct.pack_into("<H", victim.stream, position, 0x3FF)
    assert_refused(command, victim, tmp_path, f"command at {position - FIRST_COMMAND:#06x}: there is no command")


@pytest.mark.parametrize("scratch_bytes", [None, 1 << 28])
@pytest.mark.parametrize("size", [0x1FF, 0xFFFF])
def test_huge_dimensions(size, scratch_bytes, victim, tmp_path):
    victim.set_parameters(OUTPUT_SIZES, size)
    if scratch_bytes:
        victim.scratch.shape = [scratch_bytes]
    for command in COMMANDS:
        assert_refused(command, victim, tmp_path, "command at 0x")


@pytest.mark.parametrize("row_stride", [0, 2048 * WIDTH])
def test_huge_dimensions_that_the_strides_and_the_scratch_allow(row_stride, victim, tmp_path):
    victim.scratch.shape = [1 << 28]
    victim.set_parameters(AREA + TILE_SIZES, 2047)
    victim.set_payloads(ROW_STRIDES, row_stride)
    for command in COMMANDS:
        assert_refused(command, victim, tmp_path, "command at 0x")


@pytest.mark.parametrize("case", select("kws_int8"))
def test_a_huge_transfer(case, tmp_path):
    victim = Victim(compiled_by_vela(case.model, "ethos-u55-128"))
    victim.scratch.shape = [1 << 28]
    victim.set_payloads([DMA_LENGTH], 1 << 27)
    for command in COMMANDS:
        assert_refused(command, victim, tmp_path, f"command at 0x.*reads {1 << 27} bytes")


@pytest.mark.parametrize("command", COMMANDS)
def test_corrupt_weights(command, victim, tmp_path):
    buffer = victim.model.buffers[victim.constants.buffer]
    buffer.data = np.random.default_rng(0).integers(0, 256, len(buffer.data), np.uint8)
    status, message = outcome(command, victim.write(tmp_path), [sample_input()])
    assert status == {"run": 2, "compare": 2, "check": 1}.get(command, 0)
    assert re.search(r"command at 0x.*(weight stream|weights cannot be decoded)", message), message


@pytest.mark.parametrize("command", COMMANDS)
def test_a_huge_scratch_costs_nothing_or_is_refused(command, victim, tmp_path):
    victim.scratch.shape = [1 << 28]
    status, message = outcome(command, victim.write(tmp_path), [sample_input()])
    # Writing the file again may move its buffers.
    assert status == 0 or "not at a multiple of 16 bytes in the file" in message
    victim.scratch.shape = [(1 << 31) - 1]
    assert_refused(command, victim, tmp_path, "scratch")


@pytest.mark.parametrize("seed", range(int(os.environ.get("NPUSCOPE_DAMAGE_SEEDS", 12))))
@pytest.mark.parametrize("case", select("kws_int8", "person_detect"))
def test_seeded_damage_to_a_network(case, seed, tmp_path):
    random = np.random.default_rng(seed)
    victim = Victim(compiled_by_vela(case.model, cli.ACCELERATORS[seed % len(cli.ACCELERATORS)]))
    positions = [position for position, code in victim.commands() if seed % 2 or code in SIZES]
    for position in random.choice(positions, 3):
        struct.pack_into("<H", victim.stream, position + 2, random.integers(1 << random.integers(1, 17)))
    for command in COMMANDS:
        status, message = outcome(command, victim.write(tmp_path), case.inputs)
        assert status < 2 or re.search(r"command at 0x|byte \d+ is read", message), message


@pytest.mark.parametrize("seed", range(int(os.environ.get("NPUSCOPE_DAMAGE_SEEDS", 12))))
@pytest.mark.parametrize("container", ["npz", "pte"])
def test_seeded_damage_to_a_container(container, seed, source, tmp_path):
    random = np.random.default_rng(seed)
    npz = compiled_by_vela(source, "ethos-u65-256", "--output-format", "raw")
    row = tensor("int8", [1, WIDTH])
    pte = program([row, row], [Instruction(bin_stream(npz), [0, 1])], [1], in_segments=seed % 2 == 1)
    data = np.frombuffer(pte if container == "pte" else npz.read_bytes(), np.uint8).copy()
    is_cut = seed % 3 == 0
    if is_cut:
        data = data[: random.integers(len(data) - 64)]
    else:
        data[random.integers(len(data), size=4)] = random.integers(256, size=4)
    (tmp_path / "damaged").write_bytes(data.tobytes())
    status, message = outcome("run", tmp_path / "damaged", [sample_input()])
    assert not is_cut or (status == 2 and "damaged: " in message)
