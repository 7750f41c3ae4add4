"""Activation functions."""

from ..record import Operator

OPERATORS: list[Operator] = []
