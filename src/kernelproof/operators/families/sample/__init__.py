"""Operators that resample an image, or choose among its regions."""

from .affine_grid import AFFINE_GRID
from .grid_sample import GRID_SAMPLE
from .resize import RESIZE
from .roi_align import ROI_ALIGN
from .suppression import NON_MAX_SUPPRESSION

OPERATORS = [GRID_SAMPLE, AFFINE_GRID, NON_MAX_SUPPRESSION, RESIZE, ROI_ALIGN]
