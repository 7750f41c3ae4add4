"""QuantizeLinear and DequantizeLinear."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from onnx import TensorProto

from ....core.case import Array, Attribute, Case
from ....core.dtypes import CODES, DType, is_float, is_integer
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...attributes import attribute_of, with_some
from ...choices import Choices
from ...defects import axis_out_of_range
from ...model_node import Inputs, KnownInput, ModelNode, fitting_dtype, fitting_shape
from ...record import CaseKind, Defect, Operator
from ...tensors import Shape, cast, counting, has_nan
from .conversion import if_present
from .landmarks import barely_overflows
from .scales import dequantizable, quantizable, quantized_dtype, scales, zero_points

_PER_TENSOR, _PER_AXIS, _BLOCKED = _MODES = ("per tensor", "per axis", "blocked")
_PRECISIONS = [TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE]
_FLOAT64: DType = np.dtype(np.float64)


def _scale_shape(shape: Shape, axis: int, block: int) -> Shape:
    if not block:
        return (shape[axis],)
    return tuple(-(-n // block) if place == axis % len(shape) else n for place, n in enumerate(shape))


def _layout(choices: Choices, kind: CaseKind) -> tuple[Shape, Shape, dict[str, Attribute]]:
    """The shapes of x and of the scale, and the attributes that tie them."""
    shape = choices.usual_shape(least_rank=int(kind.mode != _PER_TENSOR))
    if kind.mode == _PER_TENSOR:
        ignored = kind.version >= 13 and choices.one_in(5)
        return shape, (1,) if choices.rarely(8) else (), {"axis": choices.pick([0, -1, 2])} if ignored else {}
    axis, attributes = choices.between(0, len(shape) - 1), dict[str, Attribute]()
    if axis != 1 or choices.one_in(2):
        attributes["axis"] = choices.spelled(axis, len(shape))
    block = 0
    if kind.mode == _BLOCKED:
        usual = [size for size in (2, 16, 32, 128) if size < shape[axis]] or [2]
        block = choices.pick(usual) if choices.one_in(2) else choices.between(1, min(shape[axis], 40) + 1)
        attributes["block_size"] = block
    return shape, _scale_shape(shape, axis, block), attributes


def _beside(node: Case | ModelNode, array: Array, shape: Shape) -> Array:
    """Scales or zero points, in float64, so that they broadcast to an x of that shape."""
    values, axis = cast(array, _FLOAT64), attribute_of(node, "axis")
    if values.size == 1:
        return values.reshape(())
    if block := attribute_of(node, "block_size"):
        return np.asarray(values.take(np.arange(shape[axis]) // block, axis))
    return values.reshape(values.shape + (1,) * (len(shape) - 1 - axis % len(shape)))


def _filled(choices: Choices, node: ModelNode, shape: Shape, scale_shape: Shape) -> Inputs:
    """x goes with the scale and the zero point, also where a model fixes those."""
    given = [known.constant if known else None for known in (node.input(1), node.input(2))]
    scale = scales(choices, fitting_dtype(node, 1), scale_shape) if given[0] is None else given[0]
    levels, known_zero, zero = quantized_dtype(node), node.input(2), given[1]
    if known_zero and zero is None:
        is_single = scale.size == 1 and known_zero.shape is not None and len(known_zero.shape) != scale.ndim
        zero = zero_points(choices, levels, (1,) * (1 - scale.ndim) if is_single else scale.shape)
    if node.op == "DequantizeLinear":
        return dequantizable(choices, levels, shape), scale, zero
    offset = np.zeros(()) if zero is None else _beside(node, zero, shape)
    x = quantizable(choices, fitting_dtype(node, 0), shape, levels, _beside(node, scale, shape), offset)
    return x, scale, zero


def _drawn(choices: Choices, kind: CaseKind, dtypes: list[DType], **own: Attribute) -> Case:
    shape, scale_shape, attributes = _layout(choices, kind)
    node = ModelNode(kind.signature.op, kind.opset, attributes | own, tuple(map(KnownInput, dtypes)))
    return node.case(_filled(choices, node, shape, scale_shape)[: len(dtypes)])


def _quantize(choices: Choices, kind: CaseKind) -> Case:
    x, scale, levels = kind.input_dtype(0), kind.input_dtype(1), kind.dtype
    if kind.version >= 23 and choices.rarely(3):
        scale = x
    has_attribute = kind.version >= 21
    omits_zero = (has_attribute or levels == np.uint8) and choices.one_in(3)
    is_named = has_attribute and ((omits_zero and levels != np.uint8) or choices.one_in(4))
    named = {"output_dtype": CODES[levels]} if is_named else {}
    case = _drawn(choices, kind, [x, scale, levels][: 3 - omits_zero], **named)
    if is_float(levels) or choices.one_in(4):
        case = with_some(choices, case, saturate=[0, 0, 1])
    return with_some(choices, case, precision=_PRECISIONS) if choices.rarely(4) else case


def _dequantize(choices: Choices, kind: CaseKind) -> Case:
    x, scale = kind.input_dtype(0), kind.input_dtype(1)
    if kind.version >= 19 and not choices.plain:
        x = choices.pick(kind.signature.inputs[0].dtypes)
    is_named = kind.version >= 23 and (scale != kind.dtype or choices.one_in(4))
    named = {"output_dtype": CODES[kind.dtype]} if is_named else {}
    return _drawn(choices, kind, [x, scale, x][: 3 - choices.one_in(3)], **named)


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    x, scale = node.input(0) or KnownInput(), node.input(1) or KnownInput()
    axis, block = attribute_of(node, "axis"), attribute_of(node, "block_size") or 0
    known = scale.shape if scale.shape is not None else (node.input(2) or scale).shape
    rank = len(known) if block and known else max(2, (axis or 0) + 1, -(axis or 0))
    shape = list(fitting_shape(choices, x, rank, choices.room()))
    if not block and (known in (None, (), (1,)) or axis is None or not -len(shape) <= axis < len(shape)):
        return _filled(choices, node, tuple(shape), (1,) if known else ())
    places = range(len(shape)) if block else [axis]
    for place, length in zip(places, known or (), strict=False):
        if length is not None and (x.shape is None or x.shape[place] is None):
            is_blocked = block and place == axis % len(shape)
            shape[place] = max(0, length * block - choices.between(0, block - 1)) if is_blocked else length
    return _filled(choices, node, tuple(shape), _scale_shape(tuple(shape), axis, block))


def _mode(case: Case) -> str:
    return _BLOCKED if attribute_of(case, "block_size") else _PER_AXIS if _is_sliced(case) else _PER_TENSOR


def _is_sliced(case: Case) -> bool:
    return case.given(1).size != 1


def _traits(case: Case) -> Traits:
    x, zero, block = case.given(0), case.input(2), attribute_of(case, "block_size")
    axis = None if _mode(case) == _PER_TENSOR else attribute_of(case, "axis") % x.ndim
    traits: Traits = {
        "mode": _mode(case),
        "no_zero_point": zero is None,
        "nonzero_zero_point": zero is not None and bool(cast(zero, _FLOAT64).any()),
        "outer_axis": axis is not None and math.prod(x.shape[axis + 1 :]) > 1,
        "partial_block": bool(block and axis is not None and x.shape[axis] % block),
        "names_output_dtype": "output_dtype" in case.attributes,
        "nan_data": has_nan(x),
    }
    if case.op == "DequantizeLinear":
        return traits
    with np.errstate(all="ignore"):
        sizes = np.abs(cast(x, _FLOAT64) / _beside(case, case.given(1), x.shape))
    return traits | {
        "unsaturated": attribute_of(case, "saturate") == 0,
        "barely_overflows": barely_overflows(sizes, quantized_dtype(case)),
        "huge_quotient": bool((sizes >= 2**31).any()),
    }


def _with_scale_shape(reshape: Callable[[Shape], Shape], *positions: int) -> Defect:
    def spoil(choices: Choices, case: Case) -> Case | None:
        if not _is_sliced(case) or not case.given(0).size or case.input(positions[0]) is None:
            return None
        for position in positions:
            if (array := case.input(position)) is not None:
                case = case.with_input(position, np.resize(array, reshape(array.shape)))
        return case

    return spoil


def _longer(shape: Shape) -> Shape:
    return (*shape[:-1], shape[-1] + 1)


def _other_zero_dtype(choices: Choices, case: Case) -> Case | None:
    """Than x's, or than the one that `output_dtype` names."""
    if (zero := case.input(2)) is None or not is_integer(zero.dtype):
        return None
    other = case.with_input(2, counting(np.dtype(np.uint8 if zero.dtype == np.int8 else np.int8), zero.shape))
    if case.op == "DequantizeLinear":
        return other
    return other.with_attributes(output_dtype=CODES[zero.dtype]) if case.opset >= 21 else None


_DEFECTS: Mapping[str, Defect] = {
    "axis out of range": lambda choices, case: axis_out_of_range(choices, case) if _is_sliced(case) else None,
    "scale of the wrong shape": _with_scale_shape(_longer, 1, 2),
    "zero point of the wrong shape": _with_scale_shape(_longer, 2),
    "zero point of another dtype": _other_zero_dtype,
    "negative block size": if_present("block_size", -1, -2),
    "output dtype outside the schema": if_present("output_dtype", TensorProto.INT64, 1000),
}
_operator = partial(
    Operator,
    effort=1.5,
    modes=lambda version, dtype: _MODES[: 1 + (version >= 13) + (version >= 21)],
    inputs_for=_inputs_for,
    traits=_traits,
)
QUANTIZE = _operator(
    REFERENCES["QuantizeLinear"],
    _quantize,
    defects={**_DEFECTS, "flag other than 0 or 1": if_present("saturate", 2, -1)},
)
DEQUANTIZE = _operator(REFERENCES["DequantizeLinear"], _dequantize, defects=_DEFECTS)
