"""One of several runs that share out the operators."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Shard:
    index: int
    """From 1."""
    count: int

    def __str__(self) -> str:
        return f"shard {self.index} of {self.count}"


def share_out(costs: Mapping[str, float], count: int) -> dict[str, int]:
    """The shard of each name. The costliest goes first, each to the shard that has least so far."""
    loads, found = [0.0] * min(count, len(costs)), {}
    for name in sorted(costs, key=lambda name: -costs[name]):
        lightest = loads.index(min(loads))
        loads[lightest] += costs[name]
        found[name] = lightest + 1
    return found
