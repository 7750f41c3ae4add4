"""Whether a node is supported, as far as can be told without data or a device."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto

from .errors import InvalidInput, Unsupported
from .operators import operator_for
from .operators.base import Operator
from .schema import Operand, Operands
from .tensor import ONNX_DTYPES


def unsupported_reason(
    node: NodeProto, shapes: Sequence[Sequence[int | None] | None], dtypes: Sequence[Any], opset: int
) -> str | None:
    """Why `create` or `execute` would refuse, or None.

    Each input has a shape and a dtype, which is ONNX's number or NumPy's dtype. A dtype of None means that
    the input is absent, and a shape or length of None that it is not known.
    """
    try:
        operator = operator_for(node, opset)
        given = [_operand(operator, shape, dtype) for shape, dtype in zip_longest(shapes, dtypes)]
        reason = unsupported_operands(operator, check_operands(operator, given))
    except (InvalidInput, Unsupported) as refusal:
        return str(refusal)
    return f"{node.op_type}: {reason}" if reason else None


def check_operands(operator: Operator, given: Operands) -> Operands:
    """Raise for invalid dtypes and shapes. The answer has a place for every input of any version."""
    operator.node.check_inputs(given)
    places = max((*operator.shape_inputs, *operator.data_inputs)) + 1
    operands = (*given, *[None] * (places - len(given)))
    operator.check(operands)
    return operands


def unsupported_operands(operator: Operator, operands: Operands) -> str | None:
    for name, operand in zip(operator.node.input_names, operands, strict=False):
        if operand and operand.dtype == TensorProto.STRING:
            return f"{name} must have elements of a fixed size, not strings"
    return operator.unsupported(operands)


def _operand(operator: Operator, shape: Sequence[Any] | None, dtype: Any) -> Operand | None:
    if dtype is None:
        return None
    if not isinstance(dtype, int | np.integer):
        try:
            dtype = TensorProto.STRING if np.dtype(dtype).kind in "US" else ONNX_DTYPES[np.dtype(dtype)]
        except (TypeError, KeyError):
            raise operator.node.invalid(f"expected a dtype that ONNX has, not {dtype}") from None
    if shape is None:
        return Operand(None, int(dtype))
    # A symbolic length, such as "batch", is one that is not known.
    return Operand(tuple(int(n) if isinstance(n, int | np.integer) else None for n in shape), int(dtype))
