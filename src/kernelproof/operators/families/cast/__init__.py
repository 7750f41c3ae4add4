"""Operators that convert between types."""

from .conversion import CASTS
from .dynamic import DYNAMIC_QUANTIZE
from .quantization import DEQUANTIZE, QUANTIZE

OPERATORS = [*CASTS, DEQUANTIZE, DYNAMIC_QUANTIZE, QUANTIZE]
