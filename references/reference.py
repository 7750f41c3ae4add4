"""An operator's reference, and what it says of one valid call."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from kernelproof.core.signature import Signature, signature_at, signatures

from .arrays import Array, Readable
from .errors import Invalid, Undefined
from .expectation import Expectation, Part
from .node import CheckedNode
from .result import Answer, OneOfSeveral, Result, exactly
from .rulings import Readings, Ruling

Attributes = Mapping[str, Any]
Inputs = Sequence[Readable | None]


@dataclass(frozen=True)
class Reference:
    op: str
    versions: tuple[int, ...]
    """Those whose text has been read. No other is ever judged."""
    answer: Callable[[CheckedNode], Answer | OneOfSeveral]
    """Raises `node.invalid(...)` for a call that breaks a rule."""
    domain: str = ""

    @property
    def signatures(self) -> list[Signature]:
        """Of the reviewed versions, as far as the installed onnx has them."""
        return [found for found in signatures(self.op, self.domain) if found.version in self.versions]

    def signature(self, opset: int) -> Signature:
        every, found = signatures(self.op, self.domain), signature_at(self.op, opset, self.domain)
        if not every:
            raise Undefined(f"the installed onnx lacks {self.op}")
        if opset > (newest := every[-1].opsets[-1]):
            raise Undefined(f"{self.op}: the installed onnx knows opsets up to {newest}, not {opset}")
        if found is None:
            raise Invalid(f"{self.op} exists from opset {every[0].version}, not at {opset}")
        if found.version not in self.versions:
            age = "newer than" if found.version > max(self.versions) else "not among"
            raise Undefined(f"{self.op}-{found.version} is {age} the versions that the reference knows")
        return found

    def solve(self, opset: int, attributes: Attributes, inputs: Inputs, outputs: Sequence[bool]) -> Solution:
        with np.errstate(all="ignore"):
            node = CheckedNode(self.signature(opset), attributes, inputs, outputs)
            return Solution(node, self.answer(node))


class Solution:
    """An output's `index` counts only those that the node does not leave out."""

    def __init__(self, node: CheckedNode, answer: Answer | OneOfSeveral) -> None:
        self.node = node
        self._several = answer if isinstance(answer, OneOfSeveral) else None
        best = answer.best if isinstance(answer, OneOfSeveral) else answer
        given = list(best) if isinstance(best, list | tuple) else [best]
        self.results = [self._result(given, place) for place, wanted in enumerate(node.outputs) if wanted]

    @property
    def is_unique(self) -> bool:
        """Whether each element can be judged by itself."""
        return self._several is None

    @np.errstate(all="ignore")
    def nearest_to(self, got: Sequence[Array]) -> Solution:
        return Solution(self.node, self._several.nearest(got)) if self._several else self

    def readings(self, index: int, house: bool) -> Readings:
        return frozenset() if house else self.results[index].open_to_others

    @np.errstate(all="ignore")
    def expect(self, index: int, readings: Readings, at: Array | None = None) -> Expectation:
        result = self.results[index]
        if at is not None:
            at, size = np.asarray(at, dtype=np.int64).reshape(-1), math.prod(result.shape)
            if at.size and not 0 <= int(at.min()) <= int(at.max()) < size:
                raise IndexError(
                    f"{self.node.signature.op}: `at` reaches outside the output's {size} elements"
                )
        shape = result.shape if at is None else at.shape
        if 0 in shape:
            return Expectation(np.empty(shape, result.dtype))
        if at is not None and not result.shape:  # A scalar has no axis whose indices would give `at`'s shape.
            return Part(result.expect(None, readings), at)
        return result.expect(at, readings)

    @np.errstate(all="ignore")
    def rulings(self, index: int | None = None) -> list[Ruling]:
        """Of one output, or of all."""
        results = self.results if index is None else [self.results[index]]
        return list(dict.fromkeys(ruling for result in results for ruling in result.rulings()))

    @np.errstate(all="ignore")
    def defensible(self, index: int, got: Array, at: Array | None = None) -> list[Ruling]:
        """The fewest rulings whose other readings account for every wrong element of `got`, if any do."""
        result = self.results[index]
        contested = [ruling for ruling in result.rulings() if ruling.has_other_reading]
        if not contested:
            return []
        suspects = np.flatnonzero(self.expect(index, frozenset(), at).wrong(got))
        values, suspects = got.reshape(-1)[suspects], suspects if at is None else at[suspects]
        wrong: dict[Readings, Array] = {}
        for count in range(1, len(contested) + 1) if suspects.size else ():
            for chosen in combinations(contested, count):
                readings = frozenset(chosen)
                wrong[readings] = result.expect(suspects, readings).wrong(values)
                # Each element may use any part of the chosen readings.
                if not np.all([mask for part, mask in wrong.items() if part <= readings], axis=0).any():
                    return list(chosen)
        return []

    def _result(self, given: Sequence[object], position: int) -> Result:
        """A reference that breaks its own signature would otherwise fail every target."""
        node, port = self.node, self.node.signature.output(position)
        assert port is not None
        result = given[position] if position < len(given) else None
        if isinstance(result, np.ndarray | np.generic):
            result = exactly(np.asarray(result))
        if not isinstance(result, Result):
            raise TypeError(f"expected an array or a Result for the output {port.name}, not {result!r:.80}")
        allowed = (node.types[port.variable],) if port.variable in node.types else port.dtypes
        if result.dtype not in allowed:
            expected = " or ".join(map(str, allowed))
            raise TypeError(
                f"the output {port.name} must be {expected}, and the reference gave {result.dtype}"
            )
        node.check_output_shape(result.shape, result.dtype)
        return result
