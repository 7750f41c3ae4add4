"""MatMul and Gemm."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...arrays import Shape, is_integer
from ...errors import Undefined
from ...inexact import Arithmetic
from ...node import CheckedNode
from ...result import Result
from .products import Estimate, Products, summed


def broadcast(node: CheckedNode, first: Shape, second: Shape) -> Shape:
    rank = max(len(first), len(second))
    pairs = list(zip(*((1,) * (rank - len(shape)) + shape for shape in (first, second)), strict=True))
    if any(one != other and 1 not in (one, other) for one, other in pairs):
        raise node.invalid(f"the shapes {list(first)} and {list(second)} do not broadcast")
    return tuple(other if one == 1 else one for one, other in pairs)


def product_shape(node: CheckedNode, a: Shape, b: Shape) -> Shape:
    """A vector is a row on the left and a column on the right, and the result lacks that axis."""
    if not (a and b) or a[-1] != b[-2:][0]:
        raise node.invalid(f"the shapes {list(a)} and {list(b)} cannot be multiplied")
    return (*broadcast(node, a[:-2], b[:-2]), *a[-2:-1], *(b[-1:] if len(b) > 1 else ()))


def mat_mul(node: CheckedNode) -> Result:
    a, b = node.array(0), node.array(1)
    return summed(product_shape(node, a.shape, b.shape), a.dtype, lambda: Products(np.matmul, (a, b)))


def gemm(node: CheckedNode) -> Result:
    a, b, alpha, beta = node.array(0), node.array(1), node.attribute("alpha"), node.attribute("beta")
    c = np.zeros((), a.dtype) if node.optional(2) is None else node.array(2)
    if b.ndim != 2 or not a.ndim or (a.ndim != 2 and node.version < 29):
        message = f"A and B must be matrices, not of rank {a.ndim} and {b.ndim}"
        raise node.invalid(message, house=b.ndim == 2 and a.ndim > 0)
    a = a.swapaxes(-1, -2) if node.attribute("transA") and a.ndim > 1 else a
    b = b.T if node.attribute("transB") else b
    shape = product_shape(node, a.shape, b.shape)
    if broadcast(node, c.shape, shape) != shape:
        raise node.invalid(f"C of shape {list(c.shape)} does not broadcast to {list(shape)}")
    if not np.isfinite([alpha, beta]).all() or (is_integer(a.dtype) and (alpha % 1 or beta % 1)):
        raise Undefined(f"Gemm: ONNX does not say how to scale {a.dtype} by {alpha} and {beta}")

    def amended(estimate: Estimate, _: Arithmetic) -> Estimate:
        """BLAS does not read what it scales by 0, where the formula turns an infinity into NaN."""
        if beta == 0 and node.version < 29:
            estimate = estimate.allowing_non_finite(~np.isfinite(c))
        return replace(estimate, graded=np.isfinite(estimate.value)) if alpha == 0 else estimate

    bias = c if beta else np.zeros((), a.dtype)
    return summed(shape, a.dtype, lambda: Products(np.matmul, (a, b), bias, alpha, beta), amended)
