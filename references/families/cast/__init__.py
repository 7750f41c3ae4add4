"""Operators that convert between types."""

from ...reference import Reference
from .conversion import CastResult
from .dynamic import dynamic_quantize
from .quantization import DequantizeResult, QuantizeResult

_QUANTIZATION_VERSIONS = (10, 13, 19, 21, 23, 24, 25, 28)

REFERENCES = [
    Reference("Cast", (6, 9, 13, 19, 21, 23, 24, 25, 28), CastResult),
    Reference("CastLike", (15, 19, 21, 23, 24, 25), CastResult),
    Reference("DequantizeLinear", _QUANTIZATION_VERSIONS, DequantizeResult),
    Reference("DynamicQuantizeLinear", (11,), dynamic_quantize),
    Reference("QuantizeLinear", _QUANTIZATION_VERSIONS, QuantizeResult),
]
