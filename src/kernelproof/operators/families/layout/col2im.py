"""Col2Im."""

import math
from dataclasses import replace

from ....core.case import Array, Case
from ....core.dtypes import DType
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ....references.families.layout.col2im import BlockAxis
from ...choices import Choices
from ...model_node import Inputs, ModelNode, fitting_dtype
from ...record import CaseKind, Defect, Operator
from ...tensors import Shape, counting, has_nan, int64, numbers
from .moving import data_lengths, factors, known_count, listed, with_shape

_PER_AXIS = {"strides": 1, "dilations": 1, "pads": 2}


def _axes(node: Case | ModelNode, image: list[int], block: list[int]) -> list[BlockAxis]:
    rank = len(block)
    strides, dilations = (listed(node, name, 3) or [1] * rank for name in ("strides", "dilations"))
    pads = listed(node, "pads", 3) or [0] * 2 * rank
    return list(map(BlockAxis, image, block, strides, dilations, pads[:rank], pads[rank:]))


def _image(choices: Choices, node: Case | ModelNode, block: list[int], counts: list[int]) -> list[int]:
    """One that takes so many blocks, or more if the pads call for it. Its last pixels may get none."""
    return [
        max(
            1, (count - 1) * axis.stride + axis.dilation * (axis.block - 1) + 1 - axis.begin - axis.end + rest
        )
        for axis, count in zip(_axes(node, block, block), counts, strict=True)
        for rest in [choices.between(0, axis.stride - 1)]
    ]


def _has_sum(dtype: DType) -> bool:
    return dtype not in (bool, object)


def _columns(choices: Choices, dtype: DType, leading: Shape, axes: list[BlockAxis]) -> Array:
    block, count = math.prod(axis.block for axis in axes), math.prod(axis.count for axis in axes)
    return numbers(choices, dtype, (leading[0], leading[1] * block, count))


def _valid(choices: Choices, kind: CaseKind) -> Case:
    rank = choices.pick([3, 3, 4]) if choices.one_in(5) else 2
    block = [choices.pick([2, 1, 3, 5][: 6 - rank]) for _ in range(rank)]
    whole = list(choices.shape(2 + rank, max(24, choices.room(cheap=False) // math.prod(block)), 0))
    if choices.rarely(40):
        # No large case is stretched along both axes of the image.
        square = [1, 1, choices.between(130, 260), choices.between(130, 260)]
        rank, block, whole = 2, [2, 2], square if choices.one_in(2) else list(choices.bulky_shape(4))
    elif choices.rarely(25):
        whole[choices.between(0, 1)] = 0
    elif choices.one_in(3):
        # With blocks in a single row, the image can be stretched along it.
        long = choices.between(2, 1 + rank)
        whole[2:] = [whole[axis] if axis == long else 1 for axis in range(2, 2 + rank)]
    case = kind.case()
    for name, options in (("strides", [1, 2, 3]), ("dilations", [1, 2, 3]), ("pads", [0, 1, 2, 0])):
        if choices.one_in(2):
            values = [choices.pick(options[: 4 if rank == 2 else 2]) for _ in range(rank * _PER_AXIS[name])]
            case = case.with_attributes(**{name: values})
    if not _has_sum(kind.dtype):
        case = case.with_attributes(strides=[a.block * a.dilation for a in _axes(case, block, block)])
    image = _image(choices, case, block, whole[2:])
    columns = _columns(choices, kind.dtype, tuple(whole[:2]), _axes(case, image, block))
    return replace(case, inputs=(columns, int64(image), int64(block)))


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    ranks = [len(listed(node, name, 3) or []) // each for name, each in _PER_AXIS.items()]
    rank, dtype = known_count(node, 1, 2) or max(2, *ranks), fitting_dtype(node, 0)
    image, block = listed(node, "image_shape", 1), listed(node, "block_shape", 2)
    (batch, rows, count), unknown = data_lengths(choices, node, 3, 8 * math.prod(image or block or []))
    if block is None:
        size = math.gcd(rows, 36) if 1 not in unknown else choices.pick([4, 6, 9])
        block = factors(choices, size if _has_sum(dtype) and image is None else 1, rank)
    image = image or _image(choices, node, block, factors(choices, max(1, count), rank))
    channels = rows if 1 in unknown else rows // math.prod(block)
    return _columns(choices, dtype, (batch, channels), _axes(node, image, block)), int64(image), int64(block)


def _traits(case: Case) -> Traits:
    axes = _axes(case, case.given(1).tolist(), case.given(2).tolist())
    return {
        "spatial_rank": len(axes),
        "overlapping": any(axis.overlaps for axis in axes),
        "strided": any(axis.stride > 1 for axis in axes),
        "dilated": any(axis.dilation > 1 for axis in axes),
        "padded": any(axis.begin or axis.end for axis in axes),
        "uneven_pads": any(axis.begin != axis.end for axis in axes),
        "nan_data": has_nan(case.given(0)),
    }


def _spoiled(shape: Shape = (1, 4, 4), block: Shape = (2, 2), **attributes: list[int]) -> Defect:
    """With no arguments it would be valid."""
    return lambda _, case: replace(
        case,
        inputs=(counting(case.given(0).dtype, shape), int64([3, 3]), int64(block)),
        attributes=dict(attributes),
    )


COL2IM = Operator(
    REFERENCES["Col2Im"],
    _valid,
    inputs_for=_inputs_for,
    traits=_traits,
    shape_inputs=(1, 2),
    rounds=True,
    repeats=False,
    defects={
        "too few blocks": _spoiled((1, 4, 3)),
        "too many blocks": _spoiled((1, 4, 5)),
        "rows that the block does not divide": _spoiled((1, 6, 4)),
        "input of the wrong rank": with_shape((4, 4), (1, 4, 2, 2)),
        "block of another rank": _spoiled(block=(2, 2, 1)),
        "empty block": _spoiled(block=(2, 0)),
        "strides of another length": _spoiled(strides=[1]),
        "stride of 0": _spoiled(strides=[1, 0]),
        "dilation of 0": _spoiled((1, 4, 6), dilations=[1, 0]),
        "negative pad": _spoiled((1, 4, 2), pads=[0, 0, 0, -1]),
    },
)
