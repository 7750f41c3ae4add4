"""How far a known fault reached when it was recorded, and whether it reaches further now."""

import base64
import hashlib
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np

from ..core.literal import check_keys

FALSE_ALARMS = 1e-4
"""The most that one entry's test may raise, as a share of the runs on other seeds."""
_SHUFFLES, _ROUNDS = 10_000, 30
_FEWEST_UNLIKE = 8
"""Batches of a kind that was never recorded, below which their cases are too alike to count singly."""

Batch = tuple[str, int]
"""One run of Hypothesis, by its kind and seed. Its cases resemble each other, and batches are independent."""


@dataclass(frozen=True)
class Extent:
    run: str
    """The profile and seed, for the reader."""
    on: str
    """The device, and the options that change what a case does there."""
    failed: int
    matched: int
    """The cases inside the entry's predicate."""
    batches: dict[str, list[int]]
    """By kind, how many batches had no failure, one, two and so on."""
    digest: str = ""
    """Of all the cases' ids."""
    failing: str = ""
    """A bit for each of those ids in order, compressed. Without it, no run is compared case by case."""

    def literal(self) -> dict[str, Any]:
        return asdict(self)


def extent_from(table: object) -> Extent:
    """Raises `ValueError`."""
    fields = check_keys(table, ["run", "on", "failed", "matched", "batches"], ["digest", "failing"])
    extent = Extent(**fields)
    if not all(isinstance(text, str) for text in (extent.run, extent.on, extent.digest, extent.failing)):
        raise ValueError("'run', 'on', 'digest' and 'failing' should be text")
    if not _are_counts([extent.failed, extent.matched]) or extent.failed > extent.matched:
        raise ValueError("'failed' and 'matched' should be counts, and 'failed' the smaller")
    if not isinstance(extent.batches, dict) or not all(map(_are_counts, extent.batches.values())):
        raise ValueError("'batches' should be a table of lists of counts")
    try:
        _bits(extent.failing)
    except (ValueError, zlib.error) as error:
        raise ValueError(f"'failing' is damaged ({error})") from error
    return extent


def _are_counts(values: object) -> bool:
    return isinstance(values, list) and all(type(value) is int and 0 <= value < 10**7 for value in values)


def _bits(text: str) -> list[int]:
    packed = zlib.decompress(base64.b64decode(text, validate=True)) if text else b""
    return list(np.unpackbits(np.frombuffer(packed, np.uint8)))


@dataclass(frozen=True)
class DrawnCases:
    """The cases that were drawn for one check of one operator."""

    run: str
    on: str
    drawn_in: Mapping[str, Sequence[Batch]]
    """By case id. A case counts each time that it was drawn, so that long runs and short ones compare."""

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(" ".join(sorted(self.drawn_in)).encode()).hexdigest()[:16]

    def extent(self, failed: Collection[str], matched: Collection[str]) -> Extent:
        bits = np.packbits(np.array([case in failed for case in sorted(self.drawn_in)], bool))
        return Extent(
            self.run,
            self.on,
            len(self.drawn_in.keys() & failed),
            len(self.drawn_in.keys() & matched),
            self._histograms(failed),
            self.digest,
            base64.b64encode(zlib.compress(bits.tobytes())).decode(),
        )

    def repeats(self, extent: Extent) -> bool:
        return (extent.on, extent.digest) == (self.on, self.digest)

    def failed_before(self, extents: Sequence[Extent]) -> set[str] | None:
        """None unless these very cases were recorded."""
        for extent in extents:
            if self.repeats(extent) and extent.failing:
                return {
                    c for c, bit in zip(sorted(self.drawn_in), _bits(extent.failing), strict=False) if bit
                }
        return None

    def outgrows(self, extents: Sequence[Extent], failed: Collection[str], matched: Collection[str]) -> bool:
        """Whether more cases fail than chance explains. Batches are compared with those of their kind."""
        extents = [extent for extent in extents if extent.on == self.on] or extents
        pairs, unlike = [], set()
        for kind, now in self._histograms(failed).items():
            recorded = [extent.batches[kind] for extent in extents if kind in extent.batches]
            if recorded:
                pairs.append(([sum(counts) for counts in zip_longest(*recorded, fillvalue=0)], now))
            else:
                unlike.add(kind)
        # What another profile or model adds can only be held to the share that failed over all.
        others = {c: b for c in matched for b in self.drawn_in.get(c, ()) if b[0] in unlike}
        if len(set(others.values())) >= _FEWEST_UNLIKE:
            then, hit = sum(extent.failed for extent in extents), len(others.keys() & failed)
            pairs.append(([sum(e.matched for e in extents) - then, then], [len(others) - hit, hit]))
        return any(is_higher(before, now, FALSE_ALARMS / len(pairs)) for before, now in pairs)

    def _histograms(self, failed: Collection[str]) -> dict[str, list[int]]:
        failures: Counter[Batch] = Counter()
        for case, batches in self.drawn_in.items():
            for batch in batches:
                failures[batch] += case in failed
        by_kind = defaultdict(list)
        for (kind, _), count in failures.items():
            by_kind[kind].append(count)
        return {kind: np.bincount(counts).tolist() for kind, counts in sorted(by_kind.items())}


def is_higher(before: Sequence[int], now: Sequence[int], level: float) -> bool:
    """A one-sided permutation test of two histograms, which assumes nothing of the cases within a batch."""
    pooled = [old + new for old, new in zip_longest(before, now, fillvalue=0)]
    seen = sum(failures * batches for failures, batches in enumerate(now))
    generator, as_high = np.random.default_rng(0), 1
    for _ in range(_ROUNDS):
        dealt = generator.multivariate_hypergeometric(pooled, sum(now), _SHUFFLES)
        as_high += int(np.count_nonzero(dealt @ np.arange(len(pooled)) >= seen))
        if as_high > level * _SHUFFLES * _ROUNDS:
            return False
    return True
