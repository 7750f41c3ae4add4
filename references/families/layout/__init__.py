"""Operators that make, move or cut tensors without looking at their values."""

from ...elementwise import elementwise
from ...reference import Reference
from . import orders, regions, shapes
from .col2im import Col2ImResult
from .constant_of_shape import ConstantOfShapeResult
from .constants import constant, eye_like
from .dropout import dropout
from .pad import PadResult
from .parts import concat, split
from .ranges import RangeResult

REFERENCES = [
    Reference("ConstantOfShape", (9, 20, 21, 23, 24, 25), ConstantOfShapeResult),
    Reference("Pad", (1, 2, 11, 13, 18, 19, 21, 23, 24, 25), PadResult),
    Reference("Concat", (4, 11, 13), concat),
    Reference("Split", (2, 11, 13, 18), split),
    elementwise("Identity", (1, 13, 14, 16, 19, 21, 23, 24, 25), lambda x: x),
    Reference("Constant", (1, 9, 11, 12, 13, 19, 21, 23, 24, 25), constant),
    Reference("EyeLike", (9, 22), eye_like),
    Reference("Range", (11, 27), RangeResult),
    Reference("Shape", (1, 13, 15, 19, 21, 23, 24, 25), shapes.shape),
    Reference("Size", (1, 13, 19, 21, 23, 24, 25), shapes.size),
    Reference("Flatten", (1, 9, 11, 13, 21, 23, 24, 25), shapes.flatten),
    Reference("Reshape", (5, 13, 14, 19, 21, 23, 24, 25), shapes.reshape),
    Reference("Squeeze", (1, 11, 13, 21, 23, 24, 25), shapes.squeeze),
    Reference("Unsqueeze", (1, 11, 13, 21, 23, 24, 25), shapes.unsqueeze),
    Reference("Transpose", (1, 13, 21, 23, 24, 25), orders.transpose),
    Reference("DepthToSpace", (1, 11, 13, 28), orders.depth_to_space),
    Reference("SpaceToDepth", (1, 13, 28), orders.space_to_depth),
    Reference("ReverseSequence", (10, 28), orders.reverse_sequence),
    Reference("Expand", (8, 13), orders.expand),
    Reference("Tile", (6, 13), orders.tile),
    Reference("Slice", (1, 10, 11, 13), regions.slice_),
    Reference("CenterCropPad", (18,), regions.center_crop_pad),
    Reference("Trilu", (14,), regions.trilu),
    Reference("Col2Im", (18,), Col2ImResult),
    Reference("Dropout", (10, 12, 13, 22), dropout),
]
