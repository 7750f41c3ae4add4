"""The table of operators, and the questions that can be asked about a call of any of them."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Any, Protocol

import numpy as np

from .arrays import Array, DType, Readable, Shape
from .errors import Undefined
from .expectation import Expectation
from .families.index.one_hot import OneHotResult
from .families.layout.constant_of_shape import ConstantOfShapeResult
from .families.layout.pad import PadResult
from .families.sample.grid_sample import GridSampleResult
from .families.signal.windows import WindowResult
from .node import CheckedNode, checked_node, find_schema
from .rulings import Readings, Ruling

Attributes = Mapping[str, Any]
Inputs = Sequence[Readable | None]


class Reference(Protocol):
    """A valid call. Making one validates it, and allocates nothing of the output's size."""

    shape: Shape
    dtype: DType
    open_to_others: Readings
    """Where ONNX itself allows the other reading, so that other targets pass with it."""

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        """Only asked for one element or more."""

    def rulings(self) -> list[Ruling]: ...


_OPERATORS: dict[str, tuple[Callable[[CheckedNode], Reference], tuple[int, ...]]] = {
    "ConstantOfShape": (ConstantOfShapeResult, (9, 20, 21, 23, 24, 25)),
    "Pad": (PadResult, (1, 2, 11, 13, 18, 19, 21, 23, 24, 25)),
    "OneHot": (OneHotResult, (9, 11, 28)),
    "HannWindow": (WindowResult, (17,)),
    "HammingWindow": (WindowResult, (17, 29)),
    "BlackmanWindow": (WindowResult, (17,)),
    "GridSample": (GridSampleResult, (16, 20, 22)),
}

KNOWN_VERSIONS: dict[str, tuple[int, ...]] = {op: versions for op, (_, versions) in _OPERATORS.items()}


@np.errstate(all="ignore")
def output_spec(op: str, opset: int, attributes: Attributes, inputs: Inputs) -> tuple[Shape, DType]:
    """The output's shape and dtype. Raises `Invalid` exactly when `expect` does."""
    reference = _reference(op, opset, attributes, inputs)
    return reference.shape, reference.dtype


@np.errstate(all="ignore")
def expect(
    op: str,
    opset: int,
    attributes: Attributes,
    inputs: Inputs,
    at: Array | None = None,
    *,
    house: bool = True,
) -> Expectation:
    """What the output must be, in full or only `at` some flat indices.

    `house=False` asks only for float32 accuracy where ONNX asks for no more: in float64 windows and
    in the interpolation of integers.
    """
    reference = _reference(op, opset, attributes, inputs)
    if at is not None:
        at = np.asarray(at, dtype=np.int64).reshape(-1)
        size = math.prod(reference.shape)
        if at.size and not 0 <= int(at.min()) <= int(at.max()) < size:
            raise IndexError(f"{op}: `at` reaches outside the output's {size} elements")
    return _expect(reference, at, frozenset() if house else reference.open_to_others)


@np.errstate(all="ignore")
def house_rulings(op: str, opset: int, attributes: Attributes, inputs: Inputs) -> list[Ruling]:
    """The rulings on which the expected result of a valid call rests."""
    return _reference(op, opset, attributes, inputs).rulings()


@np.errstate(all="ignore")
def defensible(op: str, opset: int, attributes: Attributes, inputs: Inputs, got: Array) -> str | None:
    """The fewest rulings whose other readings account for every wrong element of `got`, if any do."""
    reference = _reference(op, opset, attributes, inputs)
    contested = [ruling for ruling in reference.rulings() if ruling.has_other_reading]
    if not contested:
        return None
    suspects = np.flatnonzero(_expect(reference, None, frozenset()).wrong(got))
    if not suspects.size:
        return None
    values = got.reshape(-1)[suspects]
    wrong: dict[Readings, Array] = {}
    for count in range(1, len(contested) + 1):
        for chosen in combinations(contested, count):
            readings = frozenset(chosen)
            wrong[readings] = reference.expect(suspects, readings).wrong(values)
            # Each element may use any part of the chosen readings.
            if not np.all([mask for part, mask in wrong.items() if part <= readings], axis=0).any():
                return ", ".join(ruling.name for ruling in chosen)
    return None


def _reference(op: str, opset: int, attributes: Attributes, inputs: Inputs) -> Reference:
    if op not in _OPERATORS:
        raise Undefined(f"there is no reference for {op}")
    schema = find_schema(op, opset)
    if schema.version not in KNOWN_VERSIONS[op]:
        raise Undefined(f"{op}-{schema.version} is newer than the versions that the reference knows")
    node = checked_node(schema, attributes, inputs)
    reference = _OPERATORS[op][0](node)
    node.check_output_shape(reference.shape, reference.dtype)
    return reference


def _expect(reference: Reference, at: Array | None, readings: Readings) -> Expectation:
    shape = reference.shape if at is None else at.shape
    if 0 in shape:
        return Expectation(np.empty(shape, reference.dtype))
    return reference.expect(at, readings)
