"""Operators that scale a tensor by its own statistics."""

from ..record import Operator

OPERATORS: list[Operator] = []
