"""Conv, ConvInteger and ConvTranspose."""

import math
from dataclasses import replace
from typing import Any

from ....core.case import Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ....references.families.linear.convolution import convolution_of
from ....references.sliding import SlidingAxis
from ...attributes import attribute_of
from ...choices import Choices
from ...model_node import Inputs, KnownInput, ModelNode, fitting_dtype
from ...record import CaseKind, Operator
from ...sliding import (
    axes_of,
    checked,
    image_shape,
    least_length,
    spatial_rank,
    window_attributes,
    window_traits,
)
from ...tensors import Shape
from .convolution_defects import CONV_DEFECTS, CONV_INTEGER_DEFECTS, CONV_TRANSPOSE_DEFECTS
from .operands import (
    data_traits,
    factors,
    known_of,
    near_zero_points,
    outlined,
    pairs_pass_16_bits,
    quantized,
    rank_of,
    sum_traits,
    tile_edge,
    zero_point,
)

_MOST_TERMS = 2100
_MANY_TAPS = 256
_PER_AXIS = ("kernel_shape", "strides", "dilations", "output_padding", "output_shape")


def _is_transposed(node: Case | ModelNode) -> bool:
    return node.op == "ConvTranspose"


def _weight_shape(choices: Choices, node: ModelNode) -> Shape:
    """What the model leaves open follows from the attributes, the image and the bias, or is drawn."""
    x, w, groups = known_of(node, 0), known_of(node, 1), attribute_of(node, "group")
    listed = [len(attribute_of(node, name)) for name in _PER_AXIS if name in node.attributes]
    rank = rank_of(w, rank_of(x, 2 + [*listed, len(attribute_of(node, "pads") or "even") // 2][0]))
    own, image = (known.shape or (None,) * rank for known in (w, x))
    bias = known_of(node, 2).shape if node.op != "ConvInteger" else None
    inputs, outputs = (
        choices.length(4) * groups if n is None else n for n in (image[1], bias[0] if bias else None)
    )
    channels = (inputs, outputs // groups) if _is_transposed(node) else (outputs, inputs // groups)
    kernel = attribute_of(node, "kernel_shape") or [
        choices.between(1, 3) if n is None else 1 for n in image[2:]
    ]
    return tuple(drawn if n is None else n for n, drawn in zip(own, (*channels, *kernel), strict=True))


def _least_before_transposing(axis: SlidingAxis, wanted: int) -> int:
    return max(1, -(-(wanted + axis.begin + axis.end - axis.extent) // axis.stride) + 1)


def _shapes(choices: Choices, node: ModelNode) -> tuple[Shape, Shape, int]:
    """Of the image and the weights, and the number of output channels."""
    x, w, groups = known_of(node, 0), _weight_shape(choices, node), attribute_of(node, "group")
    inputs, outputs = (w[0], w[1] * groups) if _is_transposed(node) else (w[1] * groups, w[0])
    axes, each = axes_of(node.attributes, w[2:]), max(inputs, outputs)
    if _is_transposed(node):
        wanted = attribute_of(node, "output_shape") or [1] * len(axes)
        least = list(map(_least_before_transposing, axes, wanted))
        each *= math.prod(axis.stride for axis in axes)
    else:
        least = [least_length(node, axis) for axis in axes]
    images, _, *lengths = x.shape or (None,) * len(w)
    shape = image_shape(choices, KnownInput(shape=(images, *lengths)), [1, *least], each)
    return (shape[0], inputs, *shape[1:]), w, outputs


def _conv_inputs(choices: Choices, node: ModelNode) -> Inputs:
    x, w, outputs = _shapes(choices, node)
    inputs = [known for known in node.inputs if known]
    shapes = [x, w, (outputs,)][: len(inputs)]
    arrays = factors(choices, inputs, fitting_dtype(node, 0), shapes, math.prod(w) // max(outputs, 1))
    return (*arrays, None)[: len(node.inputs)]


def _conv_integer_inputs(choices: Choices, node: ModelNode) -> Inputs:
    *shapes, outputs = _shapes(choices, node)
    is_near, operands, zeros = near_zero_points(choices, math.prod(shapes[1][1:])), [], []
    for position, shape in enumerate(shapes):
        dtype, outline = fitting_dtype(node, position), known_of(node, position + 2).shape or ()
        own = tuple((outputs if position else 1) if n is None else n for n in outline)
        zeros.append(zero := zero_point(choices, node.input(position + 2), dtype, own))
        operands.append(quantized(choices, dtype, shape, zero.reshape(-1, *[1] * (len(shape) - 1)), is_near))
    return tuple(
        array if known else None for known, array in zip(node.inputs, operands + zeros, strict=False)
    )


def _channels(choices: Choices, taps: int) -> tuple[int, int, int]:
    """The groups, and the input and output channels of each."""
    if taps > _MANY_TAPS:
        return 1, choices.length(3), choices.length(3)
    groups = choices.length(9) if choices.one_in(3) else 1
    if choices.rarely(7):  # Depthwise.
        return choices.length(65), 1, choices.pick([1, 1, 2])
    if taps < 30 and choices.rarely(6):
        return min(groups, 2), tile_edge(choices, 65), tile_edge(choices, 65)
    if choices.rarely(50):
        return 1, choices.pick([0, _MOST_TERMS // taps]), choices.length(4)
    return groups, choices.length(max(4, 40 // groups)), choices.length(max(4, 20 // groups))


def _outline(choices: Choices, kind: CaseKind) -> tuple[Case, list[KnownInput | None]]:
    """The attributes, and what they settle of the image and the weights."""
    drawn: dict[str, Any] = window_attributes(choices, kind.signature, rank := spatial_rank(choices))
    kernel = drawn["kernel_shape"]
    groups, inputs, outputs = _channels(choices, math.prod(kernel))
    if groups > 1 or choices.one_in(4):
        drawn["group"] = groups
    case, lengths = kind.case(**drawn), list[int | None]([None] * rank)
    weights = (groups * outputs, inputs, *kernel)
    if _is_transposed(case):
        case, lengths = _with_output_size(choices, case, axes_of(drawn, kernel))
        weights = (groups * inputs, outputs, *kernel)
    # A large case would stretch a kernel that no attribute fixes, which multiplies the work.
    if choices.rarely(2):
        case = replace(case, attributes={k: v for k, v in case.attributes.items() if k != "kernel_shape"})
    return case, [
        KnownInput(kind.input_dtype(0), (None, None, *lengths)),
        KnownInput(kind.input_dtype(1), weights),
    ]


def _with_output_size(choices: Choices, case: Case, axes: list[SlidingAxis]) -> tuple[Case, list[int | None]]:
    """An `output_shape` comes with the lengths of the image that it is meant for."""
    extra = [0] * len(axes)
    if choices.one_in(2):
        by_dilation = choices.rarely(4)
        extra = [choices.between(0, max(axis.stride, by_dilation * axis.dilation) - 1) for axis in axes]
        case = case.with_attributes(output_padding=extra)
    if not choices.rarely(4):
        return case, [None] * len(axes)
    lengths, wanted = choices.shape(len(axes), 64, empty_one_in=0), []
    for axis, length, more in zip(axes, lengths, extra, strict=True):
        full = (length - 1) * axis.stride + axis.extent + more
        wanted.append(max(1, full - choices.between(-(more + 1 < axis.stride), axis.extent)))
    return case.with_attributes(output_shape=wanted), list(lengths)


def _conv(choices: Choices, kind: CaseKind) -> Case:
    case, inputs = _outline(choices, kind)
    bias = [KnownInput(kind.dtype)] * choices.one_in(2)
    return replace(case, inputs=_conv_inputs(choices, outlined(case, *inputs, *bias)))


def _conv_integer(choices: Choices, kind: CaseKind) -> Case:
    case, inputs = _outline(choices, kind)
    inputs.append(
        KnownInput(kind.input_dtype(0), choices.pick([(), (1,)])) if choices.between(0, 3) else None
    )
    inputs.append(
        KnownInput(kind.input_dtype(1), choices.pick([(), (1,), (None,)])) if choices.one_in(2) else None
    )
    while inputs[-1] is None:
        inputs.pop()
    return replace(case, inputs=_conv_integer_inputs(choices, outlined(case, *inputs)))


def _traits(case: Case) -> Traits:
    convolution = convolution_of(checked(case))
    groups, _, inputs, *kernel = convolution.filters.shape
    traits = window_traits(case, convolution.window) | sum_traits(inputs * math.prod(kernel))
    traits |= {"grouped": groups > 1, "depthwise": groups > 1 and inputs == 1, "pointwise": max(kernel) == 1}
    if case.op == "ConvInteger":
        traits["large_products"] = pairs_pass_16_bits(case.given(0), case.given(1))
        return traits | {"by_channel": case.input(3) is not None and case.given(3).size > 1}
    if _is_transposed(case):
        traits["output_padding"] = any(attribute_of(case, "output_padding") or ())
        traits["output_shape"] = "output_shape" in case.attributes
        traits["gaps"] = any(axis.extent < axis.stride for axis in convolution.window.axes)
    return traits | {"bias": case.input(2) is not None} | data_traits(case)


_OF_FLOATS: dict[str, Any] = {"inputs_for": _conv_inputs, "traits": _traits, "rounds": True, "repeats": False}

OPERATORS = [
    Operator(REFERENCES["Conv"], _conv, defects=CONV_DEFECTS, **_OF_FLOATS),
    Operator(
        REFERENCES["ConvInteger"],
        _conv_integer,
        inputs_for=_conv_integer_inputs,
        traits=_traits,
        defects=CONV_INTEGER_DEFECTS,
    ),
    Operator(REFERENCES["ConvTranspose"], _conv, defects=CONV_TRANSPOSE_DEFECTS, **_OF_FLOATS),
]
