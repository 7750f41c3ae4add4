"""Matrix products and convolutions."""

from ...reference import Reference
from .convolution import conv, conv_integer
from .det import det
from .einsum import einsum
from .matrices import gemm, mat_mul
from .quantized import mat_mul_integer, q_linear_mat_mul

REFERENCES = [
    Reference("Conv", (1, 11, 22), conv),
    Reference("ConvInteger", (10,), conv_integer),
    Reference("ConvTranspose", (11, 22), conv),
    Reference("Det", (11, 22), det),
    Reference("Einsum", (12, 28), einsum),
    Reference("Gemm", (7, 9, 11, 13, 29), gemm),
    Reference("MatMul", (1, 9, 13), mat_mul),
    Reference("MatMulInteger", (10,), mat_mul_integer),
    Reference("QLinearMatMul", (10, 21), q_linear_mat_mul),
]
