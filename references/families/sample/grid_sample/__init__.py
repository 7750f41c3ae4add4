"""GridSample, over any number of spatial axes."""

from .coordinates import pixel_coordinates
from .reference import GridSampleResult

__all__ = ["GridSampleResult", "pixel_coordinates"]
