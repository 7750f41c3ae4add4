"""Which trials a profile and a seed stand for."""

import hashlib
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from ..core.layout import LayoutClaims
from ..core.signature import MAIN_ROLE
from ..core.trial import Check, Trial
from ..operators.choices import Choices
from ..operators.defects import defects_of
from ..operators.model_node import ModelNode
from ..operators.registry import OPERATORS, operator_of
from . import node_cases, recipes
from .cells import CellKey, cells
from .kinds import Taken
from .sweeps import Sweep

Recipe = Callable[[Choices], Trial | None]
_PER_RUN = 8
"""From its tenth example on, Hypothesis mostly makes near copies of earlier ones. Short runs avoid that."""
_PER_BATCH = 24
_GIANT = 1 << 31
_EVERYDAY = (
    "float32",
    "float32",
    "float32",
    "float32",
    "float16",
    "float16",
    "bfloat16",
    "float64",
    "uint8",
    "int64",
)


@dataclass(frozen=True)
class Profile:
    agreement: int
    """Cases for an operator whose effort is 1, besides those for its cells."""
    capture: int
    per_defect: int
    every_cell: bool
    sweeps: int
    """How many times the large cases are drawn."""
    deep: bool
    per_node: int
    attempts: int
    """At shrinking one fault. A large case, a crash and a hang each count as several."""
    settling: int
    """The most rounds of further cases that `--write-known` draws."""
    defects: frozenset[str] | None = None
    """If given, rejection draws no others."""


PROFILES = {
    "quick": Profile(44, 6, 2, every_cell=False, sweeps=0, deep=False, per_node=16, attempts=400, settling=2),
    "ci": Profile(328, 32, 8, every_cell=True, sweeps=1, deep=False, per_node=64, attempts=1000, settling=4),
    "deep": Profile(
        8_200, 480, 80, every_cell=True, sweeps=6, deep=True, per_node=1000, attempts=4000, settling=0
    ),
}


@dataclass(frozen=True, eq=False)
class Draws:
    """One run of Hypothesis, or one sweep."""

    op: str
    recipe: Recipe | Sweep
    seed: int
    count: int
    cell: CellKey | None = None
    """The cell that it is to give a plain case for."""
    with_minimal: bool = False
    heavy: bool = False
    """Its cases are so large that it makes a batch by itself."""
    nodes: tuple[str, ...] = ()
    turn: int = 0
    """Its number among the runs of one recipe."""
    seeks_stand_ins: bool = True
    """Of a sweep: whether a case that the target refuses is followed by a search for one that it takes."""
    claims: LayoutClaims = ()
    """What the target takes besides row-major tensors."""

    @property
    def is_random(self) -> bool:
        return self.cell is None and not self.heavy and not self.nodes


def _seed(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8])


def _runs(
    op: str, recipe: Recipe, count: int, key: object, heavy: bool = False, nodes: tuple[str, ...] = ()
) -> list[Draws]:
    step = 1 if heavy else _PER_RUN
    return [
        Draws(
            op,
            recipe,
            _seed(key, start),
            min(step, count - start),
            None,
            start == 0,
            heavy,
            nodes,
            start // step,
        )
        for start in range(0, count, step)
    ]


def plan(op: str, check: Check, profile: Profile, seed: int, giants: bool = False) -> list[Draws]:
    operator, key = OPERATORS[op], (seed, op, check)
    if not operator.reference.signatures:
        return []
    if check == "rejection":
        return [
            draws
            for defect in defects_of(operator)
            if profile.defects is None or defect in profile.defects
            for draws in _runs(op, partial(recipes.defective, op, defect), profile.per_defect, (key, defect))
        ]
    total = profile.agreement if check == "agreement" else profile.capture
    runs = _runs(op, partial(recipes.valid, op, check, None), math.ceil(total * operator.effort), key)
    if check == "agreement" and profile.every_cell:
        runs += [
            Draws(op, partial(recipes.valid, op, check, cell), _seed(key, *cell), 1, cell)
            for cell in cells(op)
        ]
    if check == "agreement":
        sweeps = _sweeps(op, math.inf if profile.deep else operator.effort) * profile.sweeps + (
            _giant_sweeps(op) if giants else []
        )
        runs += [Draws(op, sweep, _seed(key, "sweep", n), 0, heavy=True) for n, sweep in enumerate(sweeps)]
    if check == "agreement" and profile.deep:
        runs += _runs(op, partial(recipes.long_axis, op), operator.long_count, (key, "long"), heavy=True)
    return runs


def replacements(op: str, check: Check, count: int, seed: int, taken: Taken) -> list[Draws]:
    """For random cases that a target has declined, as many of the versions and dtypes that it takes."""
    return _runs(op, partial(recipes.valid_among, op, check, taken), count, (seed, op, check, "taken"))


def _modes(op: str) -> list[str]:
    return list(dict.fromkeys(cell.mode for cell in cells(op) if cell.role == MAIN_ROLE))


def _sweeps(op: str, effort: float) -> list[Sweep]:
    """The limits are those of a fixed-size array, a block, a grid's y and z, an image, and a capped grid."""
    modes, along_axes = _modes(op), partial(Sweep, of="axes", twin_one_in=4)
    return [
        *(
            Sweep(1 << 24, "output", ("float32",), mode=mode, twin_one_in=mode == modes[0])
            for mode in modes[::-1]
        ),
        along_axes(1 << 20, dtypes=("float32",), most_untiled=4 * effort),
        *(
            along_axes(
                65_535, dtypes=_EVERYDAY, every_rank=not n, mode=mode, most_untiled=(6 if n else 24) * effort
            )
            for n, mode in enumerate(modes)
        ),
        *(Sweep(1 << 20, "output", _EVERYDAY, every_rank=True, mode=mode) for mode in modes),
        along_axes(1024, dtypes=_EVERYDAY, every_rank=True),
        along_axes(64, dtypes=_EVERYDAY, every_rank=True),
    ]


def _giant_sweeps(op: str) -> list[Sweep]:
    """So many elements of 2 bytes are past 2^32 bytes too."""
    outputs = [Sweep(_GIANT, "output", ("float16",), mode=mode) for mode in _modes(op)]
    return [*outputs, Sweep(_GIANT, "input", ("float16",))]


def plan_for_nodes(nodes: list[ModelNode], check: Check, profile: Profile, seed: int) -> list[Draws]:
    runs = []
    for node in nodes:
        # A node with large fixed dimensions gets fewer cases, at about the same cost.
        elements = node_cases.least_elements(node)
        scale = max(1, elements // 20_000) * (1 if check == "agreement" else 8)
        recipe, count = partial(node_cases.like_node, node, check), max(1, profile.per_node // scale)
        count = count if node.inputs else 1  # Without inputs there is only one case.
        key = seed, check, node.names[0]
        runs += _runs(operator_of(node).name, recipe, count, key, elements > 1 << 20, tuple(node.names))
    return runs


def batches(runs: list[Draws]) -> list[list[Draws]]:
    """Units of work for one process."""
    grouped: list[list[Draws]] = []
    filled = _PER_BATCH
    for draws in runs:
        # The giant cases share a batch, so that only one is in memory at a time.
        follows_giant = bool(grouped) and _is_giant(grouped[-1][-1]) and _is_giant(draws)
        if (draws.heavy or filled >= _PER_BATCH) and not follows_giant:
            grouped.append([])
            filled = 0
        grouped[-1].append(draws)
        filled += _PER_BATCH if draws.heavy else draws.count
    return grouped


def _is_giant(draws: Draws) -> bool:
    return isinstance(draws.recipe, Sweep) and draws.recipe.past >= _GIANT


def endless(op: str, seed: int) -> Iterator[Draws]:
    """The agreement runs that every profile starts with, continued for ever."""
    recipe = partial(recipes.valid, op, "agreement", None)
    for start in itertools.count(0, _PER_RUN) if OPERATORS[op].reference.signatures else ():
        yield Draws(op, recipe, _seed((seed, op, "agreement"), start), _PER_RUN, with_minimal=start == 0)
