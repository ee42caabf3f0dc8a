"""Comparing tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

FLOAT_TOLERANCE = 1e-5


def difference(found: Sequence[Array], expected: Sequence[Array]) -> str | None:
    """Describes the first difference. Floats may differ by FLOAT_TOLERANCE of their tensor's largest value."""
    if len(found) != len(expected):
        return f"{len(found)} tensors instead of {len(expected)}"
    for index, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
        if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
            return f"tensor {index} is {ours.dtype}{ours.shape} instead of {theirs.dtype}{theirs.shape}"
        if theirs.dtype.kind == "f":
            largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
            wrong = ~np.isclose(ours, theirs, rtol=0, atol=FLOAT_TOLERANCE * largest, equal_nan=True)
        else:
            wrong = ours != theirs
        if wrong.any():
            first = tuple(int(position) for position in np.argwhere(wrong)[0])
            return (
                f"tensor {index} differs in {wrong.sum()} of {wrong.size} elements, by up to "
                f"{distance([ours], [theirs]):g}; at {first} it is {ours[first]} instead of {theirs[first]}"
            )
    return None


def distance(found: Sequence[Array], expected: Sequence[Array]) -> float:
    """The largest difference between two elements."""
    pairs = zip(found, expected, strict=True)
    return max(float(np.abs(ours.astype(np.float64) - theirs).max(initial=0)) for ours, theirs in pairs)


def assert_same(found: Sequence[Array], expected: Sequence[Array], context: str = "") -> None:
    if text := difference(found, expected):
        raise AssertionError(f"{context}: {text}" if context else text)
