"""Pad's rules. `pad_launch.py` maps a valid call onto the kernels."""

from typing import Any

import numpy as np

from kernelproof.devices.plan import KernelLaunch
from kernelproof.devices.tensor import BITS, NUMPY_DTYPES

from ..launch import channels_last_order
from ..schema import InputSpecs, Node
from . import pad_launch
from .base import Launcher, Shape, ValidCall, Values, contents, describe_shape, known, shape_of
from .pad_axes import MAX_RANK, PaddedView

_DATA, _PADS, _VALUE, _AXES = range(4)


class Pad(Launcher):
    versions = (1, 2, 11, 13, 18, 19, 21, 23, 24, 25)
    programs = pad_launch.PROGRAMS
    representative_entries = pad_launch.REPRESENTATIVE_ENTRIES
    shape_inputs = (_PADS, _AXES)
    data_inputs = (_DATA, _VALUE)
    strided_inputs = (_DATA,)
    literal_input = _VALUE
    literal_like_data = True

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        modes = ["constant", "reflect", "edge"] + ["wrap"] * (node.version >= 19)
        self._mode = node.choice("mode", modes)
        self._pads_name = "paddings" if node.version == 1 else "pads"
        self._attribute_pads: list[int] | None = node.attributes.get(self._pads_name)

    def check(self, operands: InputSpecs) -> None:
        self.expect_shape(operands, _PADS, (None,))
        self.expect_shape(operands, _AXES, (None,))
        data, pads, value, axes = map(shape_of, operands)
        if value is not None and any(length not in (1, None) for length in value):
            raise self.node.invalid(
                f"constant_value must have one element, not shape {describe_shape(value)}"
            )
        rank = None if data is None else len(data)
        padded_axes = rank if operands[_AXES] is None else axes[0] if axes else None
        given = len(self._attribute_pads) if self._attribute_pads is not None else pads[0] if pads else None
        if given is not None and (given % 2 or padded_axes not in (None, given // 2)):
            expected = "an even number of" if padded_axes is None else 2 * padded_axes
            raise self.node.invalid(f"{self._pads_name} must have {expected} elements, not {given}")
        if rank is not None and padded_axes is not None and padded_axes > rank:
            raise self.node.invalid(f"axes must name at most the {rank} axes of data, not {padded_axes}")
        if data is not None and None not in data and self._attribute_pads is not None:
            self.output(operands, [None] * 4)

    def unsupported(self, operands: InputSpecs) -> str | None:
        rank = len(shape_of(operands[_DATA]) or ())
        return f"data may have rank {MAX_RANK} at most, not {rank}" if rank > MAX_RANK else None

    def output(self, operands: InputSpecs, values: Values) -> tuple[Shape, int]:
        data, dtype = known(operands[_DATA])
        axes = list(zip(data, self._widths(len(data), values), strict=True))
        shape = tuple(length + begin + end for length, (begin, end) in axes)
        for axis, (length, (begin, end)) in enumerate(axes):
            change = f"{self._pads_name} of {begin} and {end} on axis {axis}, of length {length},"
            if not 0 <= shape[axis] < 2**63:
                raise self.node.invalid(f"{change} must give a length from 0 to 2^63 - 1, not {shape[axis]}")
            if self._mode != "constant" and 0 not in shape and length + min(begin, 0) + min(end, 0) <= 0:
                raise self.node.invalid(f"{change} must leave an element for mode {self._mode} to sample")
        return shape, dtype

    def launches(self, call: ValidCall) -> list[KernelLaunch]:
        operands, values = call.operands, call.values
        data, dtype = known(operands[_DATA])
        fill = values[_VALUE]
        if self._attribute_pads is not None:
            with np.errstate(over="ignore"):
                fill = np.array(self.node.attributes["value"], np.float32).astype(NUMPY_DTYPES[dtype])
        order: Any = channels_last_order if call.channels_last else tuple
        shape, strides, widths = map(order, (data, call.strides_of(_DATA), self._widths(len(data), values)))
        return [pad_launch.plan(PaddedView.of(shape, strides, widths, self._mode), BITS[dtype], fill, call)]

    def _widths(self, rank: int, values: Values) -> list[tuple[int, int]]:
        """What is added before and after each axis."""
        pads = contents(values, _PADS) if self._attribute_pads is None else self._attribute_pads
        axes = list(range(rank)) if values[_AXES] is None else contents(values, _AXES)
        if not all(-rank <= axis < rank for axis in axes):
            raise self.node.invalid(f"axes must lie in [{-rank}, {rank - 1}], not {axes}")
        widths = {axis % rank: (pads[i], pads[len(axes) + i]) for i, axis in enumerate(axes)}
        if len(widths) < len(axes):
            raise self.node.invalid(f"axes must name each axis once at most, not {axes}")
        return [widths.get(axis, (0, 0)) for axis in range(rank)]
