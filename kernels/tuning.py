"""Overrides that let small inputs reach the code that large ones take."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """No setting may change which results are right."""

    max_blocks: int | None = None
    """Launch at most this many blocks, so that grid-stride loops go round."""

    wide_indices: bool = False
    """Use 64-bit indices even where 32 bits would do."""

    path: int = 0
    """0 picks the fastest path. k > 0 picks number k, modulo their count, of the paths that are correct
    for the input, whatever its size."""
