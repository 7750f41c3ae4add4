"""Layouts that a kernels package has not said that it takes, and so has to refuse."""

from collections.abc import Iterator
from dataclasses import replace

from ...core.layout import Layout, has_strides
from ...devices.tensor import NUMPY_DTYPES, Tensor, dense_strides, same_layout
from .buffers import FIRST, Buffer
from .device import GuardedDevice
from .memory import Binding


def of_unknown_layout(tensor: Tensor) -> Tensor:
    return replace(tensor, contiguous=False, strides=None)


def with_unclaimed_inputs(guarded: GuardedDevice, binding: Binding) -> Iterator[Binding]:
    """One input at a time, with its own values."""
    case = binding.call.case
    claimed = guarded.kernels.strided_inputs(case.op) or ()
    for position in binding.buffers.keys() - claimed:
        array = case.given(position)
        for strides in _slices(array.shape) if has_strides(array.dtype) else ():
            yield binding.with_input(position, *guarded.memory.input(position, array, strides))
    yield binding.with_input(0, of_unknown_layout(binding.inputs[0]), binding.buffers[0])


def unclaimed_outs(guarded: GuardedDevice, binding: Binding) -> Iterator[tuple[Tensor, Buffer]]:
    out = binding.outs[0]
    shape, plain = out.shape, Layout.row_major(0, len(out.shape))
    channels_last = dense_strides(shape, channels_last=True)
    taken = [dense_strides(shape)]
    taken += [channels_last] * (guarded.kernels.strided_inputs(binding.call.case.op) is not None)
    tried = [
        *_slices(shape),
        channels_last,
        tuple(2 * stride for stride in channels_last),
        replace(plain, order=plain.order[::-1]).strides(shape),
        (0,) * len(shape),
    ]
    for strides in dict.fromkeys(tried) if has_strides(NUMPY_DTYPES[out.dtype]) else ():
        if not any(same_layout(shape, strides, other) for other in taken):
            yield guarded.memory.output(shape, out.dtype, 0, FIRST, strides=strides)
    yield of_unknown_layout(out), binding.out_buffers[0]


def _slices(shape: tuple[int, ...]) -> list[tuple[int, ...]]:
    """The strides of every other element, of rows with a gap between them, and of a reversed tensor."""
    dense = dense_strides(shape)
    with_gaps = dense_strides((*shape[:-1], shape[-1] + 1)) if shape else dense
    found = (tuple(2 * stride for stride in dense), with_gaps, tuple(-stride for stride in dense))
    return [strides for strides in found if not same_layout(shape, strides, dense)]
