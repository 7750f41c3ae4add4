"""The small cases that a sweep stretches."""

import math
import random
from collections.abc import Callable
from functools import cache

from ..core.case import Case
from ..core.signature import MAIN_ROLE
from ..operators.choices import Choices
from ..operators.dimensions import shapes_of
from ..operators.registry import OPERATORS, operator_of
from ..operators.solving import solve
from .cells import CellKey, cells
from .recipes import drawn_case
from .stretching import largest

_TRIES = 60
_MOST_ELEMENTS = 4096
_MOST_VARIADIC = 3
_RANKS = (4, 1, 2, 3, 5)
_SURVEYED = 12


class _Small(Choices):
    """Every attribute varies, but axes are short and the data is ordinary."""

    wanted_rank = _RANKS[0]

    def rarely(self, count: int) -> bool:
        return False

    def room(self, cheap: bool = True) -> int:
        return 400

    def length(self, most: int) -> int:
        return self.between(min(2, most), min(3, most))

    def rank(self, least: int = 0, most: int = 6) -> int:
        return min(most, max(least, self.wanted_rank))


class SmallCases:
    def __init__(
        self,
        op: str,
        mode: str | None,
        dtypes: tuple[str, ...],
        choices: Choices,
        runs: Callable[[Case], bool] | None,
    ) -> None:
        """`runs` says whether the target takes a case. With it, other dtypes than `dtypes` are tried too."""
        self._op, self._choices, self._runs = op, _Small(lambda count: choices.between(0, count - 1)), runs
        every = [
            c for c in cells(op) if c.role == MAIN_ROLE and c.dtype != "string" and mode in (None, c.mode)
        ]
        usual = [cell for dtype in dtypes for cell in every if cell.dtype == dtype] or every
        self._cells = [usual, every] if runs else [usual]
        self._accepted: list[CellKey] = []

    def draw(self, rank: int) -> Case | None:
        """Of that rank, and more than a copy, if the operator has such a case."""
        choices, operator = self._choices, OPERATORS[self._op]
        choices.wanted_rank = rank
        for attempt in range(_TRIES * len(self._cells)):
            cells = self._accepted or self._cells[attempt % len(self._cells)]
            case = drawn_case(operator, operator.valid, cell := choices.pick(cells), choices)
            is_choosy = attempt < _TRIES * len(self._cells) * 3 // 4
            if not _is_handy(case) or (
                is_choosy and (_rank(case) != rank or (_does_work(self._op) and _only_copies(case)))
            ):
                continue
            if self._runs is None:
                return case
            if self._runs(case):
                self._accepted = [cell]
                return case
        return None


def _is_handy(case: Case) -> bool:
    shapes = shapes_of(case)
    if (
        not shapes
        or any(0 in shape for shape in shapes[len(case.inputs) :])
        or largest(shapes) > _MOST_ELEMENTS
    ):
        return False
    signature = solve(case).node.signature
    return len(shapes) <= len(signature.inputs) + len(signature.outputs) + _MOST_VARIADIC


def _rank(case: Case) -> int:
    """The rank of its first input that has data, or else of its output."""
    fixed = operator_of(case).shape_inputs
    return next(
        len(shape)
        for position, shape in enumerate(shapes_of(case))
        if position not in fixed or position >= len(case.inputs)
    )


def _only_copies(case: Case) -> bool:
    """A kernel may well take a short cut for such a case."""
    solution = solve(case)
    size = math.prod(solution.results[0].shape)
    alike = [array.tobytes() for array in case.inputs if array is not None and array.size == size]
    return bool(alike) and solution.expect(0, frozenset()).value.tobytes() in alike


@cache
def ranks_of(op: str) -> tuple[int, ...]:
    """Those that the operator's cases come in, with that of its simplest case first."""
    ranks = dict.fromkeys(map(_rank, _survey(op)))
    return tuple(rank for rank in ranks if rank in _RANKS) or tuple(ranks)[:1]


@cache
def _does_work(op: str) -> bool:
    return not all(map(_only_copies, _survey(op)))


@cache
def _survey(op: str) -> list[Case]:
    simplest, varied = _Small(lambda count: 0), _Small(random.Random(0).randrange)
    cases = [drawn_case(OPERATORS[op], OPERATORS[op].valid, None, simplest)]
    for varied.wanted_rank in _RANKS[:-1] * _SURVEYED:
        cases.append(drawn_case(OPERATORS[op], OPERATORS[op].valid, None, varied))
    return list(filter(_is_handy, cases))
