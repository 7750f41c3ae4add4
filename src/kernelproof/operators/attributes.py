"""Drawing a case's attributes, and reading them back."""

from collections.abc import Sequence
from typing import Any

from ..core.case import Attribute, Case
from ..core.signature import signature_at
from .choices import Choices
from .defects import signature_of
from .model_node import ModelNode


def with_some(choices: Choices, case: Case, **options: Sequence[Attribute]) -> Case:
    """Each attribute that the case's version has is left out, or takes one of its options."""
    for name, values in options.items():
        if (
            name in signature_of(case).attribute_types
            and (value := choices.pick([None, *values])) is not None
        ):
            case = case.with_attributes(**{name: value})
    return case


def attribute_of(node: Case | ModelNode, name: str) -> Any:
    """As given, or the default, or None."""
    signature = signature_at(node.op, node.opset, node.domain)
    value = node.attributes.get(name, signature.defaults.get(name) if signature else None)
    return value.decode() if isinstance(value, bytes) else value
