"""The figures that an operator can ask a report to draw beside a failure."""

from collections.abc import Callable
from dataclasses import dataclass

from ..core.case import Array


@dataclass(frozen=True)
class Curves:
    """Outputs of one axis as lines, and their errors beside the bound."""


@dataclass(frozen=True)
class SamplePoints:
    """Points over the image that they read. The output has the image's batch and channel axes first."""

    image: Array
    points: Array
    """A batch axis, the output's spatial axes, and the coordinates of a point."""
    to_pixels: Callable[[Array], Array]
    """Gives rows of coordinates in pixels, the innermost axis first."""


Figure = Curves | SamplePoints
