"""Writes a flatbuffer with no schema. What is one object in Python is written once, and shared."""

from typing import Any

import flatbuffers
import numpy as np

# By field number: a table, a list of tables or strings, a string, or a NumPy scalar or vector.
Table = dict[int, Any]


def flatbuffer(root: Table, identifier: bytes) -> bytes:
    builder = flatbuffers.Builder()
    written: dict[int, int] = {}

    def offset_of(value: Any) -> int:
        if id(value) not in written:
            written[id(value)] = write(value)
        return written[id(value)]

    def write(value: Any) -> Any:
        if isinstance(value, str):
            return builder.CreateString(value)
        if isinstance(value, np.ndarray):
            return builder.CreateNumpyVector(value)
        if isinstance(value, list):
            targets = np.array([offset_of(item) for item in value], np.int64)
            builder.Prep(4, 0)
            places = builder.Offset() + 4 * np.arange(len(value), 0, -1)
            return builder.CreateNumpyVector((places - targets).astype(np.uint32))
        offsets = {slot: offset_of(field) for slot, field in value.items() if not isinstance(field, np.generic)}
        builder.StartObject(max(value, default=-1) + 1)
        for slot, field in value.items():
            if slot in offsets:
                builder.PrependUOffsetTRelativeSlot(slot, offsets[slot], 0)
            else:
                getattr(builder, f"Prepend{field.dtype.name.capitalize()}Slot")(slot, field.item(), None)
        return builder.EndObject()

    builder.Finish(offset_of(root), file_identifier=identifier)
    return bytes(builder.Output())
