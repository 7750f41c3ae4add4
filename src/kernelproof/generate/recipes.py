"""Strategies for whole trials, put together from an operator's record."""

import numpy as np

from ..core.case import Case
from ..core.dtypes import CODES, dtype_name
from ..core.signature import MAIN_ROLE
from ..core.trial import Check, Trial
from ..core.user_code import raised_at
from ..operators.blame import blamed, line_of, mistake
from ..operators.choices import Choices
from ..operators.defects import defects_of
from ..operators.record import Operator, Strategy
from ..operators.registry import OPERATORS
from ..operators.solving import objection_to
from ..operators.traits import dtype_traits, own_traits
from ..references import Invalid
from .cells import CellKey
from .kinds import Taken, draw_kind
from .placements import placed


def valid(op: str, check: Check, cell: CellKey | None, choices: Choices) -> Trial | None:
    operator = OPERATORS[op]
    case = drawn_case(operator, operator.valid, cell, choices)
    # The cell of an optional input needs a case that has it.
    if cell and cell.role != MAIN_ROLE and not objection_to(case) and cell.role not in dtype_traits(case):
        return None
    return Trial(check, placed(choices, case))


def valid_among(op: str, check: Check, taken: Taken, choices: Choices) -> Trial:
    operator = OPERATORS[op]
    return Trial(check, placed(choices, drawn_case(operator, operator.valid, None, choices, taken)))


def long_axis(op: str, choices: Choices) -> Trial:
    operator = OPERATORS[op]
    assert operator.long is not None
    return Trial("agreement", drawn_case(operator, operator.long, None, choices))


def defective(op: str, defect: str, choices: Choices) -> Trial | None:
    operator = OPERATORS[op]
    parent = placed(choices, drawn_case(operator, operator.valid, None, choices))
    if objection_to(parent):
        return None
    spoil = defects_of(operator)[defect]
    with blamed(operator, f"defect {defect!r}", parent):
        case = spoil(choices, parent)
    if case is not None and (flaw := _flaw_in_form(operator, case)):
        raise mistake(operator, f"its defect {defect!r} {flaw}", parent, line_of(spoil))
    return None if case is None else Trial("rejection", case, parent, defect)


def drawn_case(
    operator: Operator, strategy: Strategy, cell: CellKey | None, choices: Choices, taken: Taken = ()
) -> Case:
    kind = draw_kind(choices, operator, cell, taken)
    about = f"while drawing a case of opset {kind.opset}, {dtype_name(kind.dtype)} {kind.mode}".strip()
    with blamed(operator, "strategy", about):
        case = strategy(choices, kind)
    if flaw := _flaw_in_form(operator, case):
        raise mistake(operator, f"its strategy {flaw}", about, line_of(strategy))
    if isinstance(objection := objection_to(case), Invalid):
        refused_at = f" (refused at {place})" if (place := raised_at(objection)) else ""
        raise mistake(
            operator, f"its strategy drew an invalid case: {objection}{refused_at}", case, line_of(strategy)
        )
    if cell and kind.mode and not objection and own_traits(case).get("mode") != kind.mode:
        what = f"the case was drawn for the mode {kind.mode!r}, and its trait 'mode' does not say so"
        raise mistake(operator, what, case)
    return case


def _flaw_in_form(operator: Operator, case: object) -> str:
    """What would keep a case from reaching a target at all."""
    if not isinstance(case, Case):
        return f"gave {case!r:.80} where a Case is due"
    if (case.op, case.domain) != (operator.reference.op, operator.reference.domain):
        return f"gave a case of {case.op} in the domain {case.domain!r}: use kind.case()"
    for position, array in enumerate(case.inputs):
        if array is not None and not (isinstance(array, np.ndarray) and array.dtype in CODES):
            return f"gave {array!r:.80} as input {position}, where an array of a dtype that ONNX has is due"
    for name, value in case.attributes.items():
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, int | float | str | np.ndarray) for item in items):
            return f"gave {value!r:.80} as {name}, where a Python number, a str, a list or an array is due"
    return "" if any(case.outputs) else "gave a case without outputs"
