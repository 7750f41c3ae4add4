"""Operators that mix the steps of a sequence."""

from ..record import Operator

OPERATORS: list[Operator] = []
