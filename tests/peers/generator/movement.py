"""Operators that move values, or interpolate between them."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from generator.draft import Draft, span
from model_builder import Tensor, options


def _with_size(shape: Sequence[int], axis: int, size: int) -> list[int]:
    changed = list(shape)
    changed[axis] = size
    return changed


def _with_new_axis(shape: Sequence[int], axis: int, size: int) -> list[int]:
    position = axis % (len(shape) + 1)
    return [*shape[:position], size, *shape[position:]]


def _padded(x: Tensor, amounts: list[list[int]]) -> list[int]:
    return [size + sum(pair) for size, pair in zip(x.shape, amounts, strict=True)]


def _add_parts(draft: Draft, name: str, inputs: list[Tensor], parts: list[Tensor], table: object) -> None:
    draft.graph.operator(name, inputs, parts, table)
    draft.operands += parts


def reshape(draft: Draft) -> None:
    x = draft.operand()
    shape, rest = [], math.prod(x.shape)
    for _ in range(draft.between(0, 3)):
        shape.append(draft.one_of([size for size in range(1, 41) if rest % size == 0]))
        rest //= shape[-1]
    draft.reshape(x, [1] * draft.chance(0.5) + [*shape, rest])


def expand_dims(draft: Draft) -> None:
    x = draft.operand(1, 2, 3, 4)
    axis = draft.axis(len(x.shape) + 1)
    draft.add("EXPAND_DIMS", [x, draft.graph.integers(axis)], draft.like(x, _with_new_axis(x.shape, axis, 1)))


def squeeze(draft: Draft) -> None:
    x = draft.operand()
    axes = [axis for axis, size in enumerate(x.shape) if size == 1 and draft.chance(0.6)]
    shape = np.squeeze(np.empty(x.shape), tuple(axes) or None).shape
    draft.add("SQUEEZE", [x], draft.like(x, shape), options("Squeeze", squeezeDims=axes))


def concatenation(draft: Draft) -> None:
    x = draft.operand()
    axis, rescales = draft.axis(len(x.shape)), x.dtype == "uint8" and draft.chance(0.4)
    sizes = [draft.one_of([x.shape[axis], draft.between(1, 5)]) for _ in range(draft.one_of([0, 1, 1, 1, 2, 3]))]
    parts = [draft.partner(x, _with_size(x.shape, axis, size), same_scale=not rescales) for size in sizes]
    parts.insert(draft.between(0, len(parts)), x)
    shape = _with_size(x.shape, axis, x.shape[axis] + sum(sizes))
    y = draft.result(shape, span(x)) if rescales else draft.like(x, shape)
    draft.add("CONCATENATION", parts, y, options("Concatenation", axis=axis))


def pack(draft: Draft) -> None:
    x = draft.operand(1, 2, 3, 4)
    axis = draft.axis(len(x.shape) + 1)
    parts = [x] + [draft.partner(x, x.shape, same_scale=True) for _ in range(draft.between(0, 2))]
    y = draft.like(x, _with_new_axis(x.shape, axis, len(parts)))
    draft.add("PACK", parts, y, options("Pack", valuesCount=len(parts), axis=axis))


def unpack(draft: Draft) -> None:
    x = draft.operand(2, 3, 4)
    rank = len(x.shape)
    axis = draft.one_of([axis for axis in range(-rank, rank) if x.shape[axis] <= max(4, min(x.shape))])
    parts = [draft.like(x, np.delete(x.shape, axis).tolist()) for _ in range(x.shape[axis])]
    _add_parts(draft, "UNPACK", [x], parts, options("Unpack", num=len(parts), axis=axis))


def split(draft: Draft) -> None:
    x = draft.operand()
    axis = draft.axis(len(x.shape))
    count = draft.one_of([count for count in (1, 2, 2, 3, 3, 4, 5) if x.shape[axis] % count == 0])
    parts = [draft.like(x, _with_size(x.shape, axis, x.shape[axis] // count)) for _ in range(count)]
    _add_parts(draft, "SPLIT", [draft.graph.integers(axis), x], parts, options("Split", numSplits=count))


def split_unevenly(draft: Draft) -> None:
    x = draft.operand()
    axis = draft.axis(len(x.shape))
    cuts = sorted({0, x.shape[axis], *(draft.between(0, x.shape[axis]) for _ in range(2))})
    sizes = [end - start for start, end in pairwise(cuts)]
    parts = [draft.like(x, _with_size(x.shape, axis, size)) for size in sizes]
    if draft.chance(0.3):
        sizes[draft.axis(len(sizes))] = -1
    inputs = [x, draft.graph.integers(sizes), draft.graph.integers(axis)]
    _add_parts(draft, "SPLIT_V", inputs, parts, options("SplitV", numSplits=len(parts)))


def _interval(draft: Draft, size: int) -> tuple[int, int]:
    start = 0 if draft.chance(0.5) else draft.between(0, size - 1)
    return start, size if draft.chance(0.5) else draft.between(start + 1, size)


def box_slice(draft: Draft) -> None:
    x = draft.operand()
    box = [_interval(draft, size) for size in x.shape]
    sizes = [
        -1 if end == size and draft.chance(0.3) else end - start
        for size, (start, end) in zip(x.shape, box, strict=True)
    ]
    inputs = [x, draft.graph.integers([start for start, _ in box]), draft.graph.integers(sizes)]
    draft.add("SLICE", inputs, draft.like(x, [end - start for start, end in box]))


def strided_slice(draft: Draft) -> None:
    x = draft.operand(1, 2, 3, 4, 4, 4)
    masks = {"beginMask": 0, "endMask": 0, "shrinkAxisMask": 0, "newAxisMask": 0}
    entries: list[tuple[int, int, int]] = []
    shape = []
    for size in x.shape:
        if not masks["newAxisMask"] and draft.chance(0.04):
            masks["newAxisMask"] |= 1 << len(entries)
            entries.append((0, 0, 1))
            shape.append(1)
        bit, (start, end) = 1 << len(entries), _interval(draft, size)
        if draft.chance(0.1):
            masks["shrinkAxisMask"] |= bit
            entries.append((start, start + 1, 1))
            continue
        stride = draft.one_of([1] * 9 + [2, 2, 3, -1, -2])
        shape.append(math.ceil((end - start) / abs(stride)))
        if stride < 0:
            entries.append((end - 1, start - 1 - size, stride))
            continue
        masks["beginMask"] |= bit * (start == 0 and draft.chance(0.4))
        masks["endMask"] |= bit * (end == size and draft.chance(0.4))
        start = 1 if masks["beginMask"] & bit else start - size * draft.chance(0.2)
        end = 0 if masks["endMask"] & bit else end - size * (end < size and draft.chance(0.2))
        entries.append((start, end, stride))
    inputs = [x, *(draft.graph.integers(column) for column in zip(*entries, strict=True))]
    draft.add("STRIDED_SLICE", inputs, draft.like(x, shape), options("StridedSlice", **masks))


def add_pad(draft: Draft, x: Tensor, amounts: list[list[int]]) -> Tensor:
    return draft.add("PAD", [x, draft.graph.integers(amounts)], draft.like(x, _padded(x, amounts)))


def pad(draft: Draft, name: str) -> None:
    x = draft.operand()
    amounts = [[draft.between(0, 3), draft.between(0, 3)] if draft.chance(0.5) else [0, 0] for _ in x.shape]
    value = [draft.graph.constant(draft.values([1], x.dtype), x.scale, x.zero_point)] if name == "PADV2" else []
    draft.add(name, [x, draft.graph.integers(amounts), *value], draft.like(x, _padded(x, amounts)))


def mirror_pad(draft: Draft) -> None:
    x, symmetric = draft.operand(), draft.between(0, 1)
    amounts = [[min(draft.one_of([0, 0, 1, 2, 3]), size - 1 + symmetric) for _ in range(2)] for size in x.shape]
    y = draft.like(x, _padded(x, amounts))
    draft.add("MIRROR_PAD", [x, draft.graph.integers(amounts)], y, options("MirrorPad", mode=symmetric))


def transpose(draft: Draft) -> None:
    x = draft.operand()
    order = draft.random.permutation(len(x.shape))
    draft.add("TRANSPOSE", [x, draft.graph.integers(order)], draft.like(x, [x.shape[axis] for axis in order]))


def reverse(draft: Draft) -> None:
    x = draft.operand()
    first = draft.between(0, len(x.shape) - 1)
    axes = list(range(first, min(first + draft.one_of([1, 1, 2]), len(x.shape))))
    draft.add("REVERSE_V2", [x, draft.graph.integers(axes)], draft.like(x))


def tile(draft: Draft) -> None:
    x = draft.operand()
    multiples = [draft.one_of([1, 1, 1, 2, 3]) for _ in x.shape]
    draft.add("TILE", [x, draft.graph.integers(multiples)], draft.like(x, np.multiply(x.shape, multiples).tolist()))


def resize(draft: Draft, name: str) -> None:
    x, mode = draft.operand(4), draft.one_of(["plain", "corners", "centres"])
    factor = draft.one_of([1, 2, 2, 2, 3, 4, 8 if math.prod(x.shape) < 1000 else 2])
    sides = [(size - 1) * factor + 1 if mode == "corners" else size * factor for size in x.shape[1:3]]
    if draft.chance(0.15):
        sides = [draft.between(1, 2 * size + 3) for size in x.shape[1:3]]
    kind = name.title().replace("_", "")
    table = options(kind, alignCorners=mode == "corners", halfPixelCenters=mode == "centres")
    draft.add(name, [x, draft.graph.integers(sides)], draft.like(x, [x.shape[0], *sides, x.shape[3]]), table)


def gather(draft: Draft) -> None:
    x = draft.operand()
    axis = draft.axis(len(x.shape))
    indices = [draft.between(0, x.shape[axis] - 1) for _ in range(draft.between(1, 4))]
    y = draft.like(x, _with_size(x.shape, axis, len(indices)))
    draft.add("GATHER", [x, draft.graph.integers(indices)], y, options("Gather", axis=axis))


def depth_to_space(draft: Draft) -> None:
    x = draft.operand(4)
    block = draft.one_of([block for block in (1, 2, 2, 2, 3, 3) if x.shape[3] % block**2 == 0])
    batch, height, width, depth = x.shape
    y = draft.like(x, [batch, height * block, width * block, depth // block**2])
    draft.add("DEPTH_TO_SPACE", [x], y, options("DepthToSpace", blockSize=block))
