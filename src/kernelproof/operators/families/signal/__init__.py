"""Signal processing."""

from .windows import WINDOWS

OPERATORS = [*WINDOWS]
