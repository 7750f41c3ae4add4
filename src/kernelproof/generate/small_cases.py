"""The small cases that a sweep stretches."""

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


class _Small(Choices):
    """Every attribute varies, but axes are short and the data is ordinary."""

    def rarely(self, count: int) -> bool:
        return False

    def room(self, cheap: bool = True) -> int:
        return 400

    def length(self, most: int) -> int:
        return self.between(min(2, most), min(3, most))

    def rank(self, least: int = 0, most: int = 6) -> int:
        return min(most, max(least, self.weighted((4, 3), (1, 1), (2, 1), (3, 1))))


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

    def draw(self, usual_ranks: bool) -> Case | None:
        """With `usual_ranks`, one of the rank of the operator's simplest case, if there is one."""
        choices, operator = self._choices, OPERATORS[self._op]
        for attempt in range(_TRIES * len(self._cells)):
            cells = self._accepted or self._cells[attempt % len(self._cells)]
            case = drawn_case(operator, operator.valid, cell := choices.pick(cells), choices)
            if not _is_handy(case) or (
                usual_ranks and attempt < _TRIES // 2 and _form(case) != _usual_form(self._op)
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


def _form(case: Case) -> int:
    """The rank of its first input that has data, or else of its output."""
    fixed = operator_of(case).shape_inputs
    return next(
        len(shape)
        for position, shape in enumerate(shapes_of(case))
        if position not in fixed or position >= len(case.inputs)
    )


@cache
def _usual_form(op: str) -> int | None:
    case = drawn_case(OPERATORS[op], OPERATORS[op].valid, None, _Small(lambda count: 0))
    return _form(case) if shapes_of(case) else None
