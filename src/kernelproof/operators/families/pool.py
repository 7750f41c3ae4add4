"""Operators that reduce sliding windows."""

from ..record import Operator

OPERATORS: list[Operator] = []
