"""GridSample, over any number of spatial axes."""

from .coordinates import pixel_coordinates
from .reference import GridSample

__all__ = ["GridSample", "pixel_coordinates"]
