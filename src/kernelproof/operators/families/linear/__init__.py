"""Matrix products and convolutions."""

from . import convolution, det, einsum, matrices, quantized

OPERATORS = sorted(
    (operator for part in (convolution, det, einsum, matrices, quantized) for operator in part.OPERATORS),
    key=lambda operator: operator.name,
)
