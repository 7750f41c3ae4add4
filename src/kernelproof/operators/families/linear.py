"""Matrix products and convolutions."""

from ..record import Operator

OPERATORS: list[Operator] = []
