"""Cases for a node of a user's model, which may be invalid or far too large."""

import math
from functools import cache

from .. import references
from ..core import schema
from ..core.case import Case
from ..core.dtypes import dtype_name
from ..core.trial import Check, Trial
from ..kernels import unsupported_reason
from ..operators import OPERATORS
from ..operators.choices import Choices
from ..operators.record import ModelNode
from ..operators.tensors import TooLarge, require_room
from .recipes import placed

_ROOMY_OUTPUT = 1 << 20
_MISFITS = (ValueError, IndexError, TypeError, OverflowError)
"""What a strategy raises for shapes, dtypes and constants that no valid node has."""


def like_node(node: ModelNode, check: Check, choices: Choices) -> Trial | None:
    # A pad or a depth that the model fixes multiplies whatever is drawn.
    growth = least_elements(node) // _known_elements(node)
    choices.most_room = max(1, _ROOMY_OUTPUT // growth)
    try:
        return Trial(check, placed(choices, _case(node, choices)))
    except TooLarge:
        return None


@cache
def least_elements(node: ModelNode) -> int:
    """Of the largest tensor of the node's smallest case."""
    known = _known_elements(node)
    require_room((known,))
    return max(known, _output_elements(_case(node, Choices(lambda count: 0))))


def obstacle(node: ModelNode) -> str:
    """Why the node gets no cases; empty if it does."""
    if breach := _breach_of_schema(node):
        return breach
    try:
        least_elements(node)
    except TooLarge as error:
        return str(error)
    except _MISFITS:
        return _claim(node) or "no valid input fits the node's attributes and constants"
    return ""


def _breach_of_schema(node: ModelNode) -> str:
    found = schema.schema(node.op, node.opset)
    if found is None:
        return f"{node.op} does not exist at opset {node.opset}"
    if len(node.ports) > found.max_input:
        return f"{node.op} takes at most {found.max_input} inputs, not {len(node.ports)}"
    for position, port in enumerate(node.ports):
        allowed = schema.dtypes(node.op, found.since_version, position)
        if port and port.dtype is not None and port.dtype not in allowed:
            name, dtype = found.inputs[position].name, dtype_name(port.dtype)
            return f"{name} cannot be {dtype} in {node.op}-{found.since_version}"
    return ""


def _case(node: ModelNode, choices: Choices) -> Case:
    drawn = OPERATORS[node.op].inputs_for(choices, node)
    inputs = tuple(
        None if port is None else array if port.constant is None else port.constant
        for port, array in zip(node.ports, drawn, strict=False)
    )
    case = Case(node.op, node.opset, node.attributes, inputs)
    require_room((_output_elements(case),))
    return case


def _known_elements(node: ModelNode) -> int:
    sizes = [math.prod(n or 1 for n in port.shape or ()) for port in node.ports if port is not None]
    return max(sizes, default=1)


def _output_elements(case: Case) -> int:
    try:
        return math.prod(references.output_spec(case.op, case.opset, case.attributes, case.inputs)[0])
    except (references.Invalid, references.Undefined):
        return 0  # Its verdict gives the reason.


def _claim(node: ModelNode) -> str | None:
    """Only words the reason: the reference needs data, and the kernels' claim does not."""
    if any(port and port.dtype is None for port in node.ports):
        return None
    proto = Case(node.op, node.opset, node.attributes, ()).node()
    proto.input.extend("input" if port else "" for port in node.ports)
    shapes = [port.shape if port else None for port in node.ports]
    dtypes = [port.dtype if port else None for port in node.ports]
    return unsupported_reason(proto, shapes, dtypes, node.opset)
