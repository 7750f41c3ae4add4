"""Operators that resample an image."""

from ...reference import Reference
from .grid_sample import GridSampleResult

REFERENCES = [Reference("GridSample", (16, 20, 22), GridSampleResult)]
