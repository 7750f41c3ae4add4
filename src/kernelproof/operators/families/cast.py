"""Operators that convert between types."""

from ..record import Operator

OPERATORS: list[Operator] = []
