"""Which trials a profile and a seed stand for."""

import hashlib
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from ..core.trial import Check, Trial
from ..operators.choices import Choices
from ..operators.defects import defects_of
from ..operators.model_node import ModelNode
from ..operators.registry import OPERATORS, operator_of
from . import node_cases, recipes
from .cells import CellKey, cells

Recipe = Callable[[Choices], Trial | None]
_PER_RUN = 8
"""From its tenth example on, Hypothesis mostly makes near copies of earlier ones. Short runs avoid that."""
_PER_BATCH = 48


@dataclass(frozen=True)
class Profile:
    agreement: int
    """Cases for an operator whose effort is 1, besides those for its cells."""
    capture: int
    per_defect: int
    every_cell: bool
    long_axes: bool
    per_node: int
    shrink_seconds: float
    """For one fault."""


PROFILES = {
    "quick": Profile(44, 6, 2, every_cell=False, long_axes=False, per_node=16, shrink_seconds=3),
    "ci": Profile(328, 32, 8, every_cell=True, long_axes=False, per_node=64, shrink_seconds=8),
    "deep": Profile(8_200, 480, 80, every_cell=True, long_axes=True, per_node=1000, shrink_seconds=30),
}


@dataclass(frozen=True, eq=False)
class Draws:
    """One run of Hypothesis."""

    op: str
    recipe: Recipe
    seed: int
    count: int
    cell: CellKey | None = None
    """The cell that it is to give a plain case for."""
    with_minimal: bool = False
    heavy: bool = False
    """Its cases are so large that it makes a batch by itself."""
    nodes: tuple[str, ...] = ()


def _seed(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8])


def _runs(
    op: str, recipe: Recipe, count: int, key: object, heavy: bool = False, nodes: tuple[str, ...] = ()
) -> list[Draws]:
    step = 1 if heavy else _PER_RUN
    return [
        Draws(op, recipe, _seed(key, start), min(step, count - start), None, start == 0, heavy, nodes)
        for start in range(0, count, step)
    ]


def plan(op: str, check: Check, profile: Profile, seed: int, on_gpu: bool = False) -> list[Draws]:
    operator, key = OPERATORS[op], (seed, op, check)
    if not operator.reference.signatures:
        return []
    if check == "rejection":
        return [
            draws
            for defect in defects_of(operator)
            for draws in _runs(op, partial(recipes.defective, op, defect), profile.per_defect, (key, defect))
        ]
    total = profile.agreement if check == "agreement" else profile.capture
    runs = _runs(op, partial(recipes.valid, op, check, None), math.ceil(total * operator.effort), key)
    if check == "agreement" and profile.every_cell:
        runs += [
            Draws(op, partial(recipes.valid, op, check, cell), _seed(key, *cell), 1, cell)
            for cell in cells(op)
        ]
    if check == "agreement" and profile.long_axes:
        runs += _runs(op, partial(recipes.long_axis, op), operator.long_count, (key, "long"), heavy=True)
    return runs


def plan_for_nodes(nodes: list[ModelNode], check: Check, profile: Profile, seed: int) -> list[Draws]:
    runs = []
    for node in nodes:
        # A node with large fixed dimensions gets fewer cases, at about the same cost.
        elements = node_cases.least_elements(node)
        scale = max(1, elements // 20_000) * (1 if check == "agreement" else 8)
        recipe, count = partial(node_cases.like_node, node, check), max(1, profile.per_node // scale)
        key = seed, check, node.names[0]
        runs += _runs(operator_of(node).name, recipe, count, key, elements > 1 << 20, tuple(node.names))
    return runs


def batches(runs: list[Draws]) -> list[list[Draws]]:
    """Units of work for one process."""
    grouped: list[list[Draws]] = []
    filled = _PER_BATCH
    for draws in runs:
        if draws.heavy or filled >= _PER_BATCH:
            grouped.append([])
            filled = 0
        grouped[-1].append(draws)
        filled += _PER_BATCH if draws.heavy else draws.count
    return grouped


def endless(op: str, seed: int) -> Iterator[Draws]:
    """The agreement runs that every profile starts with, continued for ever."""
    recipe = partial(recipes.valid, op, "agreement", None)
    for start in itertools.count(0, _PER_RUN) if OPERATORS[op].reference.signatures else ():
        yield Draws(op, recipe, _seed((seed, op, "agreement"), start), _PER_RUN, with_minimal=start == 0)
