"""Operators that resample an image."""

from .grid_sample import GRID_SAMPLE

OPERATORS = [GRID_SAMPLE]
