"""Whether a node is supported, as far as can be told without data or a device."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto

from kernelproof.devices.tensor import ONNX_DTYPES

from .errors import InvalidInput, Unsupported
from .launchers import launcher_for
from .launchers.base import Launcher
from .schema import InputSpec, InputSpecs


def unsupported_reason(
    node: NodeProto, shapes: Sequence[Sequence[int | None] | None], dtypes: Sequence[Any], opset: int
) -> str | None:
    """Why `create` or `execute` would refuse, or None.

    Each input has a shape and a dtype, which is ONNX's number or NumPy's dtype. A dtype of None means that
    the input is absent, and a shape or length of None that it is not known.
    """
    try:
        launcher = launcher_for(node, opset)
        given = [_operand(launcher, shape, dtype) for shape, dtype in zip_longest(shapes, dtypes)]
        reason = unsupported_operands(launcher, check_operands(launcher, given))
    except (InvalidInput, Unsupported) as refusal:
        return str(refusal)
    return f"{node.op_type}: {reason}" if reason else None


def check_operands(launcher: Launcher, given: InputSpecs) -> InputSpecs:
    """Raise for invalid dtypes and shapes. The answer has a place for every input of any version."""
    launcher.node.check_inputs(given)
    places = max((*launcher.shape_inputs, *launcher.data_inputs)) + 1
    operands = (*given, *[None] * (places - len(given)))
    launcher.check(operands)
    return operands


def unsupported_operands(launcher: Launcher, operands: InputSpecs) -> str | None:
    for name, operand in zip(launcher.node.input_names, operands, strict=False):
        if operand and operand.dtype == TensorProto.STRING:
            return f"{name} must have elements of a fixed size, not strings"
    return launcher.unsupported(operands)


def _operand(launcher: Launcher, shape: Sequence[Any] | None, dtype: Any) -> InputSpec | None:
    if dtype is None:
        return None
    if not isinstance(dtype, int | np.integer):
        try:
            dtype = TensorProto.STRING if np.dtype(dtype).kind in "US" else ONNX_DTYPES[np.dtype(dtype)]
        except (TypeError, KeyError):
            raise launcher.node.invalid(f"expected a dtype that ONNX has, not {dtype}") from None
    if shape is None:
        return InputSpec(None, int(dtype))
    # A symbolic length, such as "batch", is one that is not known.
    return InputSpec(tuple(int(n) if isinstance(n, int | np.integer) else None for n in shape), int(dtype))
