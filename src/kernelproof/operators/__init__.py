"""How an operator is defined, in this package or in a plugin. docs/adding-an-operator.md has an example."""

from ..core.case import Case
from ..core.signature import declare
from ..references.elementwise import CORRECTLY_ROUNDED, elementwise
from ..references.node import CheckedNode
from ..references.reference import Reference
from ..references.result import OneOfSeveral, exactly, within
from .broadcasting import broadcasting
from .choices import Choices
from .record import CaseKind, Operator
from .tensors import any_bits, numbers

__all__ = [
    "CORRECTLY_ROUNDED",
    "Case",
    "CaseKind",
    "CheckedNode",
    "Choices",
    "OneOfSeveral",
    "Operator",
    "Reference",
    "any_bits",
    "broadcasting",
    "declare",
    "elementwise",
    "exactly",
    "numbers",
    "within",
]
