"""How a case is put to a target."""

from dataclasses import replace

from ..core.case import Case
from ..operators.choices import Choices
from ..operators.registry import operator_of

_LARGE_INPUT = 5000
"""Above this, full blocks run on the launcher's own path. Another may take a block for each element."""


_SESSIONS = ("", "again", "constants", "again symbolic", "", "again symbolic constants")


def in_session(case: Case, turn: int) -> Case:
    """For a runtime that prepares a model. The ways take turns, and are not drawn, so that each comes up."""
    ways = _SESSIONS[turn % len(_SESSIONS)]
    constants = operator_of(case).given_shape_inputs(case) if "constants" in ways else ()
    return case.with_placement(
        constant_inputs=constants, symbolic="symbolic" in ways, run_again="again" in ways
    )


def placed(choices: Choices, case: Case) -> Case:
    """For a kernel on one of our devices: offsets, host values, and the launcher's overrides."""
    operator = operator_of(case)
    on_host: tuple[int, ...] = ()
    if operator.shape_inputs and choices.one_in(2):
        on_host = operator.shape_inputs + (operator.value_inputs if choices.one_in(2) else ())
    placement = replace(
        case.placement,
        input_offset=choices.between(1, 15) if choices.one_in(3) else 0,
        out_offset=choices.between(1, 15) if choices.one_in(3) else 0,
        host_inputs=tuple(sorted(index for index in on_host if case.input(index) is not None)),
        # A cap also makes blocks small, so a high one gives more blocks than a block has threads.
        max_blocks=choices.pick([1, 2, 3, 1000, 1000]) if choices.one_in(2) else None,
        wide_indices=choices.one_in(5),
        # Left alone, a launcher sends most small cases down one path.
        path=choices.between(0, 6),
    )
    if placement.max_blocks is None and any(a is not None and a.size > _LARGE_INPUT for a in case.inputs):
        placement = replace(placement, path=0)
    return replace(case, placement=placement)
