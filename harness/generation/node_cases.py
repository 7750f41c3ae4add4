"""Cases for a node of a user's model, which may be invalid or far too large."""

import math
from functools import cache

from .. import references
from ..cases import schema
from ..cases.case import Case
from ..cases.dtypes import dtype_name
from ..cases.trial import Check, Trial
from ..kernels import unsupported_reason
from ..operators import OPERATORS
from ..operators.record import Template
from .choices import Choices
from .recipes import placed
from .tensors import TooLarge, require_room

_ROOMY_OUTPUT = 1 << 20
_MISFITS = (ValueError, IndexError, TypeError, OverflowError)
"""What a strategy raises for shapes, dtypes and constants that no valid node has."""


def like_node(template: Template, check: Check, choices: Choices) -> Trial | None:
    # A pad or a depth that the model fixes multiplies whatever is drawn.
    growth = least_elements(template) // _known_elements(template)
    choices.most_room = max(1, _ROOMY_OUTPUT // growth)
    try:
        return Trial(check, placed(choices, _case(template, choices)))
    except TooLarge:
        return None


@cache
def least_elements(template: Template) -> int:
    """Of the largest tensor of the node's smallest case."""
    known = _known_elements(template)
    require_room((known,))
    return max(known, _output_elements(_case(template, Choices(lambda count: 0))))


def obstacle(template: Template) -> str:
    """Why the node gets no cases; empty if it does."""
    if breach := _breach_of_schema(template):
        return breach
    try:
        least_elements(template)
    except TooLarge as error:
        return str(error)
    except _MISFITS:
        return _claim(template) or "no valid input fits the node's attributes and constants"
    return ""


def _breach_of_schema(template: Template) -> str:
    found = schema.schema(template.op, template.opset)
    if found is None:
        return f"{template.op} does not exist at opset {template.opset}"
    if len(template.ports) > found.max_input:
        return f"{template.op} takes at most {found.max_input} inputs, not {len(template.ports)}"
    for position, port in enumerate(template.ports):
        allowed = schema.dtypes(template.op, found.since_version, position)
        if port and port.dtype is not None and port.dtype not in allowed:
            name, dtype = found.inputs[position].name, dtype_name(port.dtype)
            return f"{name} cannot be {dtype} in {template.op}-{found.since_version}"
    return ""


def _case(template: Template, choices: Choices) -> Case:
    drawn = OPERATORS[template.op].inputs_for(choices, template)
    inputs = tuple(
        None if port is None else array if port.constant is None else port.constant
        for port, array in zip(template.ports, drawn, strict=False)
    )
    case = Case(template.op, template.opset, template.attributes, inputs)
    require_room((_output_elements(case),))
    return case


def _known_elements(template: Template) -> int:
    sizes = [math.prod(n or 1 for n in port.shape or ()) for port in template.ports if port is not None]
    return max(sizes, default=1)


def _output_elements(case: Case) -> int:
    try:
        return math.prod(references.output_spec(case.op, case.opset, case.attributes, case.inputs)[0])
    except (references.Invalid, references.Undefined):
        return 0  # Its verdict gives the reason.


def _claim(template: Template) -> str | None:
    """Only words the reason: the reference needs data, and the kernels' claim does not."""
    if any(port and port.dtype is None for port in template.ports):
        return None
    node = Case(template.op, template.opset, template.attributes, ()).node()
    node.input.extend("input" if port else "" for port in template.ports)
    shapes = [port.shape if port else None for port in template.ports]
    dtypes = [port.dtype if port else None for port in template.ports]
    return unsupported_reason(node, shapes, dtypes, template.opset)
