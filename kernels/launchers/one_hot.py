"""OneHot. The kernels are in `cuda/one_hot.cu`."""

import math

from kernelproof.devices.plan import OUTPUT, InputAddress, KernelLaunch
from kernelproof.devices.tensor import BITS

from ..launch import (
    I32,
    I64,
    UNSIGNED,
    VECTOR_BYTES,
    block_threads,
    ceil_div,
    channels_last_order,
    choose_path,
    count_tiles,
    even_share,
    joined,
    launch_over,
    literal,
    program,
)
from ..schema import InputSpecs, Node
from .base import Launcher, Shape, ValidCall, Values, contents, known, shape_of

_VECTORS = {"runs": 4, "planes": 6}
_LONG_INNER = 1024
"""Beyond this, a run of the output would look at many more indices than it has elements to mark."""
_MAX_INDEX_AXES = 48
_COLUMN_BYTES = 32
_MIN_TILE_HEIGHT = 8
"""A tile of planes is as low and wide as it can be, which suits the memory, while it writes about
`_COLUMN_BYTES` for each index that it reads."""


def _entry(path: str, itemsize: int, strided: bool = False) -> str:
    return f"one_hot_{path}<{UNSIGNED[itemsize]}, {_VECTORS[path]}, {str(strided).lower()}>"


_PROGRAMS = {
    path: program(
        "one_hot.cu", [_entry(path, size, strided) for size in UNSIGNED for strided in (False, True)]
    )
    for path in ("runs", "planes")
}


class OneHot(Launcher):
    versions = (9, 11, 28)
    programs = tuple(_PROGRAMS.values())
    representative_entries = (
        _entry("runs", 2),
        _entry("runs", 16, True),
        _entry("planes", 1),
        _entry("planes", 4, True),
    )
    shape_inputs = (1,)
    data_inputs = (0, 2)
    strided_inputs = (0,)
    literal_input = 2
    captures_when_warm = True

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self._axis: int = node.attributes["axis"]

    def check(self, operands: InputSpecs) -> None:
        self.expect_shape(operands, 1, (), (1,))
        self.expect_shape(operands, 2, (2,))
        indices = shape_of(operands[0])
        if indices is not None and not -len(indices) - 1 <= self._axis <= len(indices):
            raise self.node.invalid(
                f"axis must lie in [{-len(indices) - 1}, {len(indices)}], not {self._axis}"
            )

    def output(self, operands: InputSpecs, values: Values) -> tuple[Shape, int]:
        indices, _ = known(operands[0])
        depth = contents(values, 1)
        depth = depth[0] if isinstance(depth, list) else depth
        if not -1 < depth < 2**63:
            raise self.node.invalid(f"depth must be 0 or more and fit int64, not {depth}")
        axis = self._axis % (len(indices) + 1)
        return (*indices[:axis], int(depth), *indices[axis:]), known(operands[2])[1]

    def launches(self, call: ValidCall) -> list[KernelLaunch]:
        operands, values, shape, tuning = call.operands, call.values, call.shape, call.tuning
        axis, strides = self._axis % len(shape), list(call.strides_of(0))
        order = list(channels_last_order(range(len(shape))) if call.channels_last else range(len(shape)))
        # From here on, axes are in the order that the output has in memory.
        strides = [strides[number - (number > axis)] for number in order if number != axis]
        shape, axis = tuple(shape[number] for number in order), order.index(axis)
        places = _index_layout(shape[:axis] + shape[axis + 1 :], strides)
        outer, depth, inner = math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])
        count, itemsize = math.prod(shape), BITS[known(operands[2])[1]] // 8
        threads = block_threads(tuning)
        short = inner <= _LONG_INNER or depth * inner * itemsize <= threads * _VECTORS["runs"] * VECTOR_BYTES
        path = choose_path("runs" if short else "planes", ("runs", "planes"), tuning)
        vectors = threads * _VECTORS[path]

        height = even_share(depth, max(_COLUMN_BYTES // itemsize, _MIN_TILE_HEIGHT))
        # A row is whole warps' stores in a full block, and whole sectors in the smallest.
        unit = threads // 8
        width = vectors // height // unit * unit
        across, down = count_tiles(inner, itemsize, width), ceil_div(depth, height)
        tiles = count_tiles(count, itemsize, vectors) if path == "runs" else outer * down * across
        plan = [
            *(
                tiles,
                count,
                outer * inner,
                depth,
                depth if self.node.version >= 11 else 0,
                known(operands[0])[1],
            ),
            *I64.divisor(inner),
            *I64.divisor(depth * inner),
            *I64.divisor(across),
            *I64.divisor(down),
        ]
        rows = I32.struct([*I32.divisor(width), height])
        parameters = (literal(values[2]), joined(I64.struct(plan), rows, I64.struct(places)))
        arguments = (OUTPUT, InputAddress(0), InputAddress(2), *parameters)
        return [
            launch_over(
                tiles,
                tuning,
                _PROGRAMS[path],
                _entry(path, itemsize, places[:2] != [0, 1]),
                (threads, 1, 1),
                arguments,
            )
        ]


def _index_layout(shape: Shape, strides: list[int]) -> list[int]:
    """An `IndexLayout`, with the axes that follow on from each other merged."""
    axes: list[tuple[int, int]] = []
    for length, stride in zip(reversed(shape), reversed(strides), strict=True):
        if axes and stride == axes[-1][0] * axes[-1][1]:
            axes[-1] = (length * axes[-1][0], axes[-1][1])
        elif length > 1:
            axes.append((length, stride))
    *inner, (_, outer_stride) = axes or [(1, 1)]
    fields = [len(inner), outer_stride]
    for length, stride in inner + [(0, 0)] * (_MAX_INDEX_AXES - len(inner)):
        fields += [*I64.divisor(length), stride]
    return fields
