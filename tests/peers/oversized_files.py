"""Files that pass each limit, most of them small, and the words of their refusal."""

import io
import struct
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import cli
import executorch_file
from raw_flatbuffer import Table, flatbuffer

MIB = 1 << 20
TOO_MANY = 100_001
OPERATORS = "passes the limit of 100000 operators"
TENSORS = "passes the limit of 500000 tensors"
DATA = "constants, options and metadata pass the limit of 1073741824 bytes"
STRUCTURE = "names, shapes and lists pass the limit of 268435456 bytes"
ELEMENTS = "past the limit of 268435456 elements"
NPU_OPERATIONS = "passes the limit of 1000000 NPU operations"
NESTING = "nested more than 64 deep"


def capped(kibibytes: int = 1_000_000) -> list[cli.Argument]:
    """The start of a command that runs npuscope-cli in that much address space."""
    return ["prlimit", f"--as={1024 * kibibytes}", cli.PROGRAM]


def ints(*values: int) -> Any:
    return np.array(values, np.int32)


def zeros(count: int, dtype: str = "uint8") -> Any:
    return np.zeros(count, dtype)


def stream(waits: int) -> bytes:
    """For an Ethos-U55-128: so many KERNEL_WAITs, then STOP."""
    words = waits + 1
    header = struct.pack(
        "<4s7I", b"COP1", 0x00100001, 0x00001807, 0x10060000, 5, 5, 5, 2 | words >> 16 << 8 | words % 65536 << 16
    )
    return header + struct.pack("<I", 0x12) * waits + struct.pack("<I", 0xFFFF0000)


BYTE: Table = {0: ints(1), 1: np.uint8(9)}


def tflite(tensors: list[Table], operators: list[Table], data: Any = None, code: str = "vendor", **more: Any) -> bytes:
    graph = {0: tensors, 3: operators}
    buffers = [{}, {0: zeros(MIB) if data is None else data}]
    model = {0: np.uint32(3), 1: [{0: np.int8(32), 1: code}], 2: [graph] * more.get("graphs", 1), 4: buffers}
    return flatbuffer({**model, 6: more.get("metadata", []), 7: more.get("signatures", [])}, b"TFL3")


def tflite_streams(waits: int, uses: int) -> bytes:
    data = np.frombuffer(stream(waits), np.uint8)
    tensors = [{0: ints(data.size), 1: np.uint8(3), 2: np.uint32(1)}, {0: ints(0), 1: np.uint8(3)}]
    return tflite(tensors, [{1: ints(0, 1, 1, 1)}] * uses, data, "ethos-u")


def tosa(tensors: list[Table], operators: list[Table]) -> bytes:
    block = {0: "main", 1: operators, 2: tensors}
    return flatbuffer({0: {0: np.int32(1), 1: np.int32(0)}, 1: [{0: "main", 1: [block]}]}, b"TOSA")


def tosa_constants(count: int) -> bytes:
    shape, data = ints(MIB), zeros(MIB)
    return tosa([{0: f"c{i}", 1: shape, 2: np.uint32(3), 3: data} for i in range(count)], [])


def lines(head: str, line: str, count: int) -> bytes:
    return (head + "\n" + "".join(line.replace("$", str(i)) + "\n" for i in range(count))).encode()


def npz(**members: bytes) -> bytes:
    def saved(values: Any) -> bytes:
        np.save(file := io.BytesIO(), values)
        return file.getvalue()

    arrays = {"cmd_data": np.frombuffer(stream(0), np.uint8), "weight_data": zeros(0), "scratch_shape": ints(16)}
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in ({name: saved(values) for name, values in arrays.items()} | members).items():
            archive.writestr(f"{name}.npy", content)
    return file.getvalue()


def npz_stating(size: int) -> bytes:
    """The directory gives this size for the weights, which are 4 MiB."""
    data = bytearray(npz(weight_data=bytes(4 * MIB)))
    struct.pack_into("<I", data, data.rindex(b"weight_data.npy") - 22, size)
    return bytes(data)


def bin_stream(waits: int, weights: int = 0) -> bytes:
    blocks = {"vela_bin_stream": b"", "cmd_data": stream(waits), "weight_data": bytes(weights)}
    blocks |= dict.fromkeys(["scratch_size", "inputs", "outputs"], bytes(4))
    return executorch_file.joined_blocks({**blocks, "vela_end_stream": b""})


def pte(kind: int, count: int, arguments: int = 0, data: bytes = b"") -> bytes:
    calls = [{0: np.uint8(kind), 1: {1: zeros(arguments, "int32")}}] * count
    method = {0: "forward", 5: [{2: calls}], 6: [{0: "aten::add"}], 7: [{0: "EthosUBackend", 1: {}}]}
    return flatbuffer({1: [method], 3: [{0: np.frombuffer(data, np.uint8)}]}, b"ET12")


@dataclass(frozen=True)
class Oversized:
    name: str
    message: str
    content: Callable[[], bytes]
    padded_to: int = 0

    def write(self, folder: Path) -> Path:
        path = folder / "model"
        with path.open("wb") as file:
            file.write(self.content())
            file.truncate(max(self.padded_to, file.tell()))
        return path


LONG = "x" * MIB
X = "%x = input : i8[1]"
T = "tensor<1xi8>"
FUNCTION = f"func.func @main(%x: {T}) {{"
SPLAT = '%c$ = "tosa.const"() <{values = dense<1> : tensor<268435456xi8>}> : () -> tensor<268435456xi8>'
SCALES = f"!q = tensor<50000x!quant.uniform<i8:f32:0, {{{', '.join(['1.0'] * 50_000)}}}>>"
KERNEL, DELEGATE = executorch_file.KERNEL_CALL, executorch_file.DELEGATE_CALL
IDENTITY = np.uint32(68)

FILES = [
    Oversized("file", "the limit is 1073741824", lambda: tflite([], []), padded_to=1024 * MIB + 1),
    Oversized("tflite operators", OPERATORS, lambda: tflite([], [{}] * TOO_MANY)),
    Oversized("tflite operators in graphs", OPERATORS, lambda: tflite([], [{}] * 1000, graphs=101)),
    Oversized("tflite tensors", TENSORS, lambda: tflite([BYTE] * 500_001, [])),
    Oversized("tflite tables", "limit of 5000000 tables", lambda: tflite([BYTE] * 50_000, [], graphs=50_000)),
    Oversized("tflite elements", ELEMENTS, lambda: tflite([{0: ints(16384, 16385)}], [])),
    Oversized("tflite axes", "9 axes, and the limit is 8", lambda: tflite([{0: ints(*[1] * 9)}], [])),
    Oversized("tflite buffer", DATA, lambda: tflite([{0: ints(MIB), 1: np.uint8(9), 2: np.uint32(1)}] * 1025, [])),
    Oversized("tflite options", DATA, lambda: tflite([], [{5: zeros(MIB)}] * 1025)),
    Oversized("tflite metadata", DATA, lambda: tflite([], [], metadata=[{1: np.uint32(1)}] * 1025)),
    Oversized("tflite sparsity", DATA, lambda: tflite([{6: {2: [{2: np.uint8(3), 3: {0: zeros(MIB)}}] * 2000}}], [])),
    Oversized("tflite name", STRUCTURE, lambda: tflite([{3: LONG}] * 2000, [])),
    Oversized("tflite custom code", STRUCTURE, lambda: tflite([], [{}] * 2000, code=LONG)),
    Oversized("tflite scales", STRUCTURE, lambda: tflite([{4: {2: zeros(MIB, "float32")}}] * 2000, [])),
    Oversized("tflite operands", STRUCTURE, lambda: tflite([BYTE], [{1: zeros(MIB, "int32")}] * 2000)),
    Oversized("tflite signatures", STRUCTURE, lambda: tflite([BYTE], [], signatures=[{0: [{0: LONG}] * 50}] * 50)),
    Oversized("tflite stream", NPU_OPERATIONS, lambda: tflite_streams(1_000_001, 1)),
    Oversized("tflite shared stream", NPU_OPERATIONS, lambda: tflite_streams(10_000, 10_000)),
    Oversized("tosa operators", OPERATORS, lambda: tosa([], [{0: IDENTITY}] * TOO_MANY)),
    Oversized("tosa tensors", TENSORS, lambda: tosa([{0: "x"}] * 500_001, [])),
    Oversized("tosa elements", ELEMENTS, lambda: tosa([{1: ints(16384, 16385), 2: np.uint32(3), 3: zeros(1)}], [])),
    Oversized("tosa buffer", DATA, lambda: tosa_constants(1025)),
    Oversized("tosa operands", STRUCTURE, lambda: tosa([], [{0: IDENTITY, 3: ["x"] * 100_000}] * 100_000)),
    Oversized("tosa name", STRUCTURE, lambda: tosa([{0: LONG, 2: np.uint32(3)}], [{0: IDENTITY, 3: [LONG] * 100_000}])),
    Oversized("mlir operators", OPERATORS, lambda: lines(FUNCTION, f"%$ = tosa.abs %x : ({T}) -> {T}", TOO_MANY)),
    Oversized("mlir results", TENSORS, lambda: lines(FUNCTION, ", ".join(["%a:1024"] * 10_000), 1)),
    Oversized("mlir elements", ELEMENTS, lambda: lines("", SPLAT.replace("456", "457"), 1)),
    Oversized("mlir splats", DATA, lambda: lines("", SPLAT, 5)),
    Oversized("mlir type alias", STRUCTURE, lambda: lines(SCALES, "%$ = tosa.abs %x : (!q) -> !q", 2000)),
    Oversized("mlir value alias", STRUCTURE, lambda: lines(f'#a = "{LONG}"\n!t = {T}', "#b$ = #a", 2000)),
    Oversized("mlir list", STRUCTURE, lambda: lines(FUNCTION, f"%y = tosa.abs %x {{a = [{'0,' * 5_000_000}", 1)),
    Oversized("mlir lists", NESTING, lambda: lines(FUNCTION, "%y = tosa.abs %x {a = " + "[" * MIB, 1)),
    Oversized("mlir types", NESTING, lambda: lines("func.func @main(%x: " + "tensor<" * MIB, "", 0)),
    Oversized("mlir modules", NESTING, lambda: lines("module {" * MIB, "", 0)),
    Oversized("mlir regions", NESTING, lambda: lines(FUNCTION, '"tosa.cond_if"(%x) ({' * 100_000, 1)),
    Oversized("text operators", OPERATORS, lambda: lines(X, "%$ = tosa.identity %x", TOO_MANY)),
    Oversized("text tensors", TENSORS, lambda: lines(X, "%x$ = input : i8[]", 500_000)),
    Oversized("text elements", ELEMENTS, lambda: b"%x = input : i8[16384,16385]"),
    Oversized(
        "text references",
        "with its references written out, it passes the limit of 1073741824 bytes",
        lambda: lines(f'{X}\n@1 = hex "{"00" * MIB}"', f"%c$ = constant : i8[{MIB}] = @1", 2000),
    ),
    Oversized(
        "text scales",
        STRUCTURE,
        lambda: lines(f"%x = input : i8[50000] scale [{','.join('1' * 50_000)}]", "%$ = tosa.identity %x", 2000),
    ),
    Oversized("npz weights", "unpacks to 2000000000 bytes, and the limit is 268435456", lambda: npz_stating(2 * 10**9)),
    Oversized("npz understated", "unpacks to more than the 1000 bytes that it states", lambda: npz_stating(1000)),
    Oversized("npz list", "and the limit is 1048576", lambda: npz(scratch_shape=bytes(2 * MIB))),
    Oversized("pte instructions", OPERATORS, lambda: pte(KERNEL, TOO_MANY)),
    Oversized("pte arguments", STRUCTURE, lambda: pte(KERNEL, 100_000, arguments=MIB)),
    Oversized("pte data", DATA, lambda: pte(DELEGATE, 1025, data=bin_stream(0, MIB))),
    Oversized("pte shared stream", NPU_OPERATIONS, lambda: pte(DELEGATE, 1000, data=bin_stream(10_000))),
    Oversized("bin stream", NPU_OPERATIONS, lambda: bin_stream(1_000_001)),
]
