"""Constant and EyeLike, whose values come from their attributes."""

from __future__ import annotations

import numpy as np

from kernelproof.core.dtypes import BY_CODE

from ...node import CheckedNode
from ...result import Result
from .moved import picked, viewed

_DTYPES = {"value": None, "value_float": np.float32, "value_int": np.int64, "value_string": object}


def constant(node: CheckedNode) -> Result:
    """No case can hold a sparse tensor, so `sparse_value` never comes here."""
    if len(node.given) != 1:
        raise node.invalid(f"exactly one attribute must give the value, not {len(node.given)}")
    (name,) = node.given
    value = np.asarray(node.attribute(name), _DTYPES[name.removesuffix("s")])
    node.check_output_dtype(value.dtype, name)
    return viewed(value, value.shape)


def eye_like(node: CheckedNode) -> Result:
    like, code, k = node.required(0), node.attribute("dtype"), node.attribute("k")
    if len(like.shape) != 2:
        raise node.invalid(f"the input must have rank 2, not {len(like.shape)}")
    if code is not None and code not in BY_CODE:
        raise node.invalid(f"dtype {code} is no element type")
    dtype = like.dtype if code is None else BY_CODE[code]
    node.check_output_dtype(dtype, "dtype")
    values = np.array([0, 1], dtype)
    return picked(values, like.shape, lambda indices: values[(indices[1] - indices[0] == k).astype(int)])
