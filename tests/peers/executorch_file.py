"""Wraps Vela's raw output as ExecuTorch does, with the flatbuffer's fields written by position."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from raw_flatbuffer import Table, flatbuffer

TORCH_TYPES = {"uint8": 0, "int8": 1, "int16": 2, "int32": 3, "float32": 6}
INTEGER, REAL, TENSOR = 2, 4, 5
KERNEL_CALL, DELEGATE_CALL = 1, 2
EXTENDED_HEADER_BYTES = 32


def bin_stream(npz: Path, old: bool = False, **more_blocks: bytes) -> bytes:
    """An old one has four axes for each tensor, and carries its scratch memory."""
    arrays = np.load(npz)

    def operands(kind: str) -> bytes:
        columns = [arrays[f"{kind}_{name}"] for name in ["shape", "elem_size", "offset", "region"]]
        rows = [[*shape[-4 if old else -6 :], *rest] for shape, *rest in zip(*columns, strict=True)]
        return struct.pack("<i", len(rows)) + np.array(rows, np.int32).tobytes()

    scratch = int(arrays["scratch_shape"][0])
    blocks = {
        "vela_bin_stream": b"",
        "cmd_data": arrays["cmd_data"].tobytes(),
        "weight_data": arrays["weight_data"].tobytes(),
        **({"scratch_data": bytes(scratch)} if old else {"scratch_size": struct.pack("<I", scratch)}),
        "inputs": operands("input"),
        "outputs": operands("output"),
        **more_blocks,
        "vela_end_stream": b"",
    }
    return joined_blocks(blocks)


def joined_blocks(blocks: dict[str, bytes]) -> bytes:
    return b"".join(
        struct.pack("<16sI12x", name.encode(), len(data)) + data + bytes(-len(data) % 16)
        for name, data in blocks.items()
    )


def tensor(dtype: str, shape: Sequence[int]) -> Table:
    fields = {0: np.int8(TORCH_TYPES[dtype]), 2: np.array(shape, np.int32), 3: np.arange(len(shape), dtype=np.uint8)}
    return {0: np.uint8(TENSOR), 1: fields}


def number(value: float) -> Table:
    if isinstance(value, int):
        return {0: np.uint8(INTEGER), 1: {0: np.int64(value)}}
    return {0: np.uint8(REAL), 1: {0: np.float64(value)}}


@dataclass
class Instruction:
    callee: str | bytes  # a kernel's name, or a delegate's data
    arguments: list[int]


def program(
    values: list[Table], instructions: list[Instruction], outputs: list[int], in_segments: bool = False
) -> bytes:
    kernels: list[Table] = []
    streams: list[bytes] = []
    calls = []
    for instruction in instructions:
        if isinstance(instruction.callee, str):
            kind, index = KERNEL_CALL, len(kernels)
            kernels.append({0: instruction.callee})
        else:
            kind, index = DELEGATE_CALL, len(streams)
            streams.append(instruction.callee)
        calls.append({0: np.uint8(kind), 1: {0: np.int32(index), 1: np.array(instruction.arguments, np.int32)}})
    delegates = [{0: "EthosUBackend", 1: {0: np.int8(in_segments), 1: np.uint32(i)}} for i in range(len(streams))]
    method = {0: "forward", 2: values, 4: np.array(outputs, np.int32), 5: [{2: calls}], 6: kernels, 7: delegates}
    root: Table = {1: [method]}
    if in_segments:
        root[4] = [{0: np.uint64(sum(map(len, streams[:i]))), 1: np.uint64(len(s))} for i, s in enumerate(streams)]
    else:
        root[3] = [{0: np.frombuffer(stream, np.uint8)} for stream in streams]
    data = flatbuffer(root, b"ET12")
    if not in_segments:
        return data
    start = struct.unpack_from("<I", data)[0] + EXTENDED_HEADER_BYTES
    size = len(data) + EXTENDED_HEADER_BYTES
    header = struct.pack("<I4s4sIQQ8x", start, b"ET12", b"eh00", 24, size, size)
    return header + data[8:] + b"".join(streams)
