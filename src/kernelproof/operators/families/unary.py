"""Elementwise operators of one input."""

from ..record import Operator

OPERATORS: list[Operator] = []
