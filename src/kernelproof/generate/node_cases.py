"""Cases for a node of a user's model, which may be invalid or far too large."""

import math
from functools import cache

from ..core.case import Case
from ..core.dtypes import dtype_name
from ..core.signature import signature_at
from ..core.trial import Check, Trial
from ..kernels import unsupported_reason
from ..kernels.launchers import LAUNCHERS
from ..operators.blame import blamed
from ..operators.choices import Choices
from ..operators.model_node import ModelNode
from ..operators.registry import operator_of
from ..operators.solving import objection_to, solve
from ..operators.tensors import TooLarge, require_room
from .placements import placed

_ROOMY_OUTPUT = 1 << 20
_MISFITS = (ValueError, IndexError, TypeError, OverflowError)
"""What a strategy raises for shapes, dtypes and constants that no valid node has."""


def like_node(node: ModelNode, check: Check, choices: Choices) -> Trial | None:
    # A length that the model fixes through a constant multiplies whatever is drawn.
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
    return max(known, _output_elements(_case(node, Choices(lambda count: 0), _MISFITS)))


def obstacle(node: ModelNode) -> str:
    """Why the node gets no cases; empty if it does."""
    if node.is_sparse:
        return "kernelproof has no cases with a sparse attribute"
    if breach := _breach_of_signature(node):
        return breach
    try:
        least_elements(node)
    except TooLarge as error:
        return str(error)
    except _MISFITS:
        return _claim(node) or "no valid input fits the node's attributes and constants"
    return ""


def is_always_empty(node: ModelNode) -> bool:
    """Whether the model itself leaves the node nothing to compute."""
    if obstacle(node) or any(known and known.constant is None for known in node.inputs):
        return False
    case = node.case(tuple(known.constant if known else None for known in node.inputs))
    return not objection_to(case) and not _output_elements(case)


def _breach_of_signature(node: ModelNode) -> str:
    signature = signature_at(node.op, node.opset, node.domain)
    if signature is None:
        return f"{node.op} does not exist at opset {node.opset}"
    for position, known in enumerate(node.inputs):
        port = signature.input(position)
        if port is None:
            return f"{node.op} takes at most {len(signature.inputs)} inputs, not {len(node.inputs)}"
        if known and known.dtype is not None and known.dtype not in port.dtypes:
            return f"{port.name} cannot be {dtype_name(known.dtype)} in {node.op}-{signature.version}"
    return "" if any(node.outputs) else f"the {node.op} has no output"


def _case(node: ModelNode, choices: Choices, allowed: tuple[type[Exception], ...] = ()) -> Case:
    operator = operator_of(node)
    with blamed(operator, "inputs_for", f"for the node {node.names[0]}", allowed=(TooLarge, *allowed)):
        drawn = operator.inputs_for(choices, node)
        inputs = tuple(
            None if known is None else array if known.constant is None else known.constant
            for known, array in zip(node.inputs, drawn, strict=False)
        )
    case = node.case(inputs)
    require_room((_output_elements(case),))
    return case


def _known_elements(node: ModelNode) -> int:
    return max((math.prod(n or 1 for n in known.shape or ()) for known in node.inputs if known), default=1)


def _output_elements(case: Case) -> int:
    """0 for a case without outputs, whose verdict gives the reason."""
    return 0 if objection_to(case) else max(math.prod(result.shape) for result in solve(case).results)


def _claim(node: ModelNode) -> str | None:
    """Only words the reason: the reference needs data, and our kernels' claim does not."""
    if node.op not in LAUNCHERS or any(known and known.dtype is None for known in node.inputs):
        return None
    proto = node.case(()).node()
    proto.input.extend("input" if known else "" for known in node.inputs)
    shapes = [known.shape if known else None for known in node.inputs]
    return unsupported_reason(proto, shapes, [known and known.dtype for known in node.inputs], node.opset)
