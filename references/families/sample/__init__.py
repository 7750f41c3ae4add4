"""Operators that resample an image, or choose among its regions."""

from ...reference import Reference
from .affine_grid import AffineGridResult
from .grid_sample import GridSampleResult
from .resize import ResizeResult
from .roi_align import RoiAlignResult
from .suppression import non_max_suppression

REFERENCES = [
    Reference("GridSample", (16, 20, 22), GridSampleResult),
    Reference("AffineGrid", (20,), AffineGridResult),
    Reference("NonMaxSuppression", (10, 11), non_max_suppression),
    Reference("Resize", (11, 13, 18, 19), ResizeResult),
    Reference("RoiAlign", (10, 16, 22), RoiAlignResult),
]
