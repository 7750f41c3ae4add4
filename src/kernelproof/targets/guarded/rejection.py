"""Calls that should be refused, and what a refusal must leave alone."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from onnx import TensorProto

from ...core.case import Array, Call
from ...core.layout import has_strides
from ...core.outcomes import NotRun, Outcome, Output, Refusal
from ...devices.tensor import BITS, Tensor, dense_strides
from .buffers import FIRST, element_bytes
from .device import GuardedDevice
from .failure import require
from .memory import Binding, payload_of
from .refusals import check_claim, check_refused_cleanly, refusal_of
from .unclaimed import unclaimed_outs, with_unclaimed_inputs

_NEEDS_OUT = ("strided_out", "out_shape", "out_dtype", "out_overlap")


def try_to_refuse(guarded: GuardedDevice, call: Call) -> Outcome:
    case, flaw = call.case, call.case.placement.flaw
    try:
        kernel = guarded.create(case)
    except guarded.refusals as error:
        check_claim(guarded, case, error)
        return refusal_of(guarded, error, case.op)

    on_host = set(case.placement.host_inputs) - ({0} if flaw in ("strided_input", "out_overlap") else set())
    binding = guarded.memory.bind(call, FIRST, on_host)
    if flaw in ("strided_input", "out_overlap") and 0 not in binding.buffers:
        return NotRun("the case has no first input")
    attempts = [(flawed, True) for flawed in _with_flaw(guarded, binding)]
    if flaw not in _NEEDS_OUT:
        attempts.append((attempts[0][0], False))
    if not attempts:
        return NotRun("a tensor that is empty, or of strings, overlaps nothing")

    refusals: list[Refusal] = []
    for flawed, with_out in attempts:
        try:
            results = guarded.execute(kernel, flawed, with_out)
        except guarded.refusals as error:
            check_refused_cleanly(guarded, flawed, error)
            if not flaw and isinstance(error, guarded.package.Unsupported):
                check_claim(guarded, case, error)
            refusals.append(refusal_of(guarded, error, case.op))
        else:
            return Output(tuple(_fetched(guarded, one) for one in results), tuple(guarded.launched))
    guarded.device.synchronize()
    return _agreed(refusals if flaw else _without_complaints_about_out(refusals))


def _without_complaints_about_out(refusals: list[Refusal]) -> list[Refusal]:
    """`out` was made for the valid case that this one came from, so it may be at fault too."""
    with_out, without = refusals
    return (
        [without] if with_out.kind == "invalid" and re.search(r"\bout must\b", with_out.message) else refusals
    )


def _agreed(refusals: list[Refusal]) -> Refusal:
    listed = "; ".join(f"{refusal.kind}: {refusal.message}" for refusal in refusals)
    require(len({refusal.kind for refusal in refusals}) == 1, "refusals disagree", listed)
    return refusals[-1]


def _fetched(guarded: GuardedDevice, result: Tensor) -> Array:
    is_string = result.dtype == TensorProto.STRING
    return np.full(result.shape, "", object) if is_string else guarded.device.download(result)


def _with_flaw(guarded: GuardedDevice, binding: Binding) -> Iterator[Binding]:
    """Each way in which the case's flaw is tried."""
    flaw, shape, dtype = binding.call.case.placement.flaw, binding.outs[0].shape, binding.outs[0].dtype
    if flaw is None:
        yield binding
    elif flaw == "strided_input":
        yield from with_unclaimed_inputs(guarded, binding)
    elif flaw == "strided_out":
        yield from (binding.with_first_out(*out) for out in unclaimed_outs(guarded, binding))
    elif flaw == "out_overlap":
        yield from _overlapping(guarded, binding)
    else:
        wrong_shapes = [(other, dtype) for other in _other_shapes(shape)]
        for form in (
            wrong_shapes if flaw == "out_shape" else [(shape, other) for other in _other_dtypes(dtype)]
        ):
            yield binding.with_first_out(*guarded.memory.output(*form))


def _other_shapes(shape: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Longer, shorter, and two that a check of the size alone would let through."""
    last = shape[-1] if shape else 1
    others = [(*shape[:-1], last + 1), (*shape[:-1], max(last - 1, 0)), (*shape, 1), shape[::-1]]
    return [other for other in dict.fromkeys(others) if other != shape]


def _other_dtypes(dtype: int) -> list[int]:
    """One of the same width, where there is one, and one of another."""
    alike = [
        other
        for other, bits in BITS.items()
        if bits == BITS[dtype] and other not in (dtype, TensorProto.STRING)
    ]
    return [*alike[:1], TensorProto.INT16 if BITS[dtype] == 8 else TensorProto.UINT8]


def _overlapping(guarded: GuardedDevice, binding: Binding) -> Iterator[Binding]:
    """With the first input, and with each that may be strided, spread over three times its size each way."""
    case = binding.call.case
    yield from _overlapping_input(guarded, binding, 0, binding.inputs[0])
    for position in binding.buffers.keys() & (guarded.kernels.strided_inputs(case.op) or ()):
        given = binding.inputs[position]
        for step in (3, -3) if has_strides(case.given(position).dtype) and given.size > 1 else ():
            strides = tuple(step * stride for stride in dense_strides(given.shape))
            yield from _overlapping_input(guarded, binding, position, replace(given, strides=strides))


def _overlapping_input(
    guarded: GuardedDevice, binding: Binding, position: int, given: Tensor
) -> Iterator[Binding]:
    """The two start together; out starts in the input's last element; the input starts in out's last."""
    payload = payload_of(binding.call.case.given(position), given.strides, FIRST.input_poison)
    out, out_bytes = binding.outs[0], binding.out_buffers[0].nbytes
    if not (payload.size and out_bytes):
        return
    step = max(element_bytes(given.dtype), element_bytes(out.dtype))
    starts = [(0, 0), (0, (payload.size - 1) // step * step), ((out_bytes - 1) // step * step, 0)]
    for input_start, out_start in dict.fromkeys(starts):
        both = np.full(max(input_start + payload.size, out_start + out_bytes), FIRST.output_poison, np.uint8)
        both[input_start : input_start + payload.size] = payload
        buffer = guarded.memory.buffer(f"input {position} and out", both.size, 0, FIRST)
        buffer.fill(FIRST.input_poison, both)
        moved = replace(given, pointer=buffer.pointer + input_start + given.span[0])
        overlapping = replace(out, pointer=buffer.pointer + out_start)
        yield binding.with_input(position, moved, buffer).with_first_out(overlapping, buffer)
