"""A call's inputs, outputs and scratch memory, each in a guarded buffer."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from onnx import TensorProto

from ...core.case import Array, Call, Case
from ...devices import Device
from ...devices.tensor import NUMPY_DTYPES, Tensor, dense_strides, to_storage, view_of
from ..views import spread
from .buffers import FIRST, SECOND, Buffer, Setting, element_bytes, onnx_dtype, stored_form
from .failure import require
from .regions import Bytes, HostRegion, Regions

Strides = tuple[int, ...] | None
"""In elements. None for row-major."""


@dataclass
class Binding:
    """What `execute` is given, and the memory behind it."""

    call: Call
    setting: Setting
    inputs: list[Any]
    buffers: dict[int, Buffer]
    """Of the inputs that lie on the device."""
    outs: list[Tensor]
    out_buffers: list[Buffer]
    scratch: Collection[Buffer]
    constants: Collection[Buffer]
    """Each holds all that has been lent so far."""
    workspace: Tensor | None = None

    def with_input(self, position: int, tensor: Tensor, buffer: Buffer) -> "Binding":
        inputs = [tensor if at == position else given for at, given in enumerate(self.inputs)]
        return replace(self, inputs=inputs, buffers=self.buffers | {position: buffer})

    def with_first_out(self, out: Tensor, buffer: Buffer) -> "Binding":
        return replace(self, outs=[out, *self.outs[1:]], out_buffers=[buffer, *self.out_buffers[1:]])

    def poison_outputs(self, setting: Setting) -> None:
        """And the scratch memory, which holds nothing from one call to the next."""
        for buffer in (*self.out_buffers, *self.scratch):
            buffer.fill(setting.output_poison)

    def load(self, case: Case) -> None:
        """Put another case's data, of the same shapes, into the same buffers."""
        for position, buffer in self.buffers.items():
            poison = self.setting.input_poison
            buffer.fill(poison, payload_of(case.given(position), self.inputs[position].strides, poison))

    def results(self) -> list[Bytes]:
        """Row-major, whatever the outputs' layout."""
        raws = [
            _row_major(buffer.read(), out) for buffer, out in zip(self.out_buffers, self.outs, strict=True)
        ]
        for buffer in self.scratch:
            buffer.read()  # For its guard bands.
        self._check_inputs()
        return raws

    def check_untouched(self, symptom: str, occasion: str) -> None:
        for buffer in self.out_buffers:
            require(buffer.is_unchanged(), symptom, f"{buffer.name} was written {occasion}")
        self._check_inputs()

    def _check_inputs(self) -> None:
        for position, given in enumerate(self.inputs):
            if buffer := self.buffers.get(position):
                unchanged = buffer.is_unchanged()
            else:
                unchanged = given is None or given.tobytes() == self.call.case.given(position).tobytes()
            where = ", or the gaps between its elements," * bool(buffer and given.strides)
            require(unchanged, "input modified", f"input {position}{where} changed during the call")
        for buffer in self.constants:
            require(
                buffer.is_unchanged(), "input modified", f"{buffer.name} changed: only scratch memory may"
            )


class GuardedMemory:
    """Its buffers last until `release`."""

    def __init__(self, device: Device, sanitized: bool) -> None:
        self._device = device
        self._regions = Regions(device, sanitized)
        self.alignment = 1
        """Every buffer starts at a multiple of it, even one that then stops short of its guard page."""
        self.all_flush = False
        """Outputs and scratch memory end exactly at a guard page too, and so are aligned otherwise."""
        self._buffers: list[Buffer] = []
        self._constants: list[Buffer] = []
        self._scratch: dict[tuple[str, int, Setting], Buffer] = {}

    def release(self) -> None:
        self._scratch.clear()
        self._constants.clear()
        while self._buffers:
            self._buffers.pop().region.release()

    def bind(self, call: Call, setting: Setting, on_host: Collection[int]) -> Binding:
        placement, strides, inputs, buffers = call.case.placement, call.case.strides, list[Any](), {}
        for position, array in enumerate(call.case.inputs):
            if array is None or position in on_host:
                inputs.append(None if array is None else array.copy())
                continue
            tensor, buffers[position] = self.input(
                position, array, strides.get(position), placement.input_offset, setting
            )
            inputs.append(tensor)
        names = ["out"] if len(call.outputs) == 1 else [f"output {n}" for n in call.case.output_positions]
        outputs = []
        for spec, name, is_moved in zip(call.outputs, names, call.channels_last_outputs, strict=True):
            own = dense_strides(spec.shape, channels_last=True) if is_moved else None
            outputs.append(
                self.output(spec.shape, onnx_dtype(spec.dtype), placement.out_offset, setting, name, own)
            )
        outs, out_buffers = [out for out, _ in outputs], [buffer for _, buffer in outputs]
        return Binding(
            call, setting, inputs, buffers, outs, out_buffers, self._scratch.values(), self._constants
        )

    def input(
        self, position: int, array: Array, strides: Strides, offset: int = 0, setting: Setting = FIRST
    ) -> tuple[Tensor, Buffer]:
        form = Tensor(self._device, 0, array.shape, onnx_dtype(array.dtype), strides=strides)
        tensor, buffer = self._placed(f"input {position}", form, offset, setting, exactly_flush=True)
        buffer.fill(setting.input_poison, payload_of(array, strides, setting.input_poison))
        return tensor, buffer

    def output(
        self,
        shape: tuple[int, ...],
        dtype: int,
        offset: int = 0,
        setting: Setting = FIRST,
        name: str = "out",
        strides: Strides = None,
    ) -> tuple[Tensor, Buffer]:
        form = Tensor(self._device, 0, shape, dtype, strides=strides)
        tensor, buffer = self._placed(name, form, offset, setting)
        buffer.fill(setting.output_poison)
        return tensor, buffer

    def scratch(self, name: str, nbytes: int, setting: Setting) -> Tensor:
        """A captured call gets the buffer of the eager one before it, as nothing can be copied in capture."""
        key = name, nbytes, setting
        if key not in self._scratch:
            buffer = self.buffer(name, nbytes, 0, setting)
            buffer.fill(setting.output_poison)
            self._scratch[key] = buffer
        return Tensor(self._device, self._scratch[key].pointer, (nbytes,), TensorProto.UINT8)

    def constant(self, raw: Bytes) -> Tensor:
        """A plan's own array. It is kept from run to run, so its guard page is always the one after it."""
        buffer = self.buffer("an uploaded array", raw.size, 0, SECOND)
        buffer.fill(SECOND.input_poison, raw)
        self._constants.append(buffer)
        return Tensor(self._device, buffer.pointer, raw.shape, TensorProto.UINT8)

    def buffer(
        self,
        name: str,
        nbytes: int,
        offset: int,
        setting: Setting,
        exactly_flush: bool = False,
        before: int = 0,
    ) -> Buffer:
        """What is aligned lies `before` bytes into it."""
        offset += -before % self.alignment
        region = self._regions.take(nbytes + offset)
        start = region.start_for(nbytes, offset, setting.flush, exactly_flush or self.all_flush)
        buffer = Buffer(name, region, start - (start + before) % self.alignment, nbytes)
        self._buffers.append(buffer)
        return buffer

    def describe(self, address: int) -> str:
        """Where a faulting address on the host lies. Empty if it is near no buffer."""
        near = (
            one for one in self._buffers if isinstance(one.region, HostRegion) and one.region.is_near(address)
        )
        return next((buffer.describe(address) for buffer in near), "")

    def _placed(
        self, name: str, form: Tensor, offset: int, setting: Setting, exactly_flush: bool = False
    ) -> tuple[Tensor, Buffer]:
        """The buffer is the tensor's whole span. Strings have no form on a device."""
        is_string = form.dtype == TensorProto.STRING
        before, nbytes = (0, 0) if is_string else form.span
        buffer = self.buffer(name, nbytes, offset * element_bytes(form.dtype), setting, exactly_flush, before)
        form.pointer = 0 if is_string else buffer.pointer + before
        return form, buffer


def payload_of(array: Array, strides: Strides, poison: int) -> Bytes:
    return stored_form(array) if strides is None else spread(array, strides, poison)


def _row_major(raw: Bytes, out: Tensor) -> Bytes:
    return (
        raw
        if out.strides is None
        else to_storage(view_of(raw, out.shape, NUMPY_DTYPES[out.dtype], out.strides))
    )
