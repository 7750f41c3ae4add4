"""A call's inputs, outputs and scratch memory, each in a guarded buffer."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from onnx import TensorProto

from ...core.case import Call, Case
from ...devices import Device
from ...devices.tensor import Tensor
from .buffers import FIRST, SECOND, Buffer, Setting, element_bytes, onnx_dtype, stored_bytes, stored_form
from .failure import require
from .regions import Bytes, HostRegion, Regions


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

    def poison_outputs(self, setting: Setting) -> None:
        """And the scratch memory, which holds nothing from one call to the next."""
        for buffer in (*self.out_buffers, *self.scratch):
            buffer.fill(setting.output_poison)

    def load(self, case: Case) -> None:
        """Put another case's data, of the same shapes, into the same buffers."""
        for position, buffer in self.buffers.items():
            buffer.fill(self.setting.input_poison, stored_form(case.given(position)))

    def results(self) -> list[Bytes]:
        raws = [buffer.read() for buffer in self.out_buffers]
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
            require(unchanged, "input modified", f"input {position} changed during the call")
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
        self._scratch: dict[tuple[int, int, Setting], Buffer] = {}

    def release(self) -> None:
        self._scratch.clear()
        self._constants.clear()
        while self._buffers:
            self._buffers.pop().region.release()

    def bind(self, call: Call, setting: Setting, on_host: Collection[int]) -> Binding:
        placement, inputs, buffers = call.case.placement, list[Any](), {}
        for position, array in enumerate(call.case.inputs):
            if array is None or position in on_host:
                inputs.append(None if array is None else array.copy())
                continue
            dtype, payload = onnx_dtype(array.dtype), stored_form(array)
            offset = placement.input_offset * element_bytes(dtype)
            buffer = buffers[position] = self.buffer(f"input {position}", payload.size, offset, setting, True)
            buffer.fill(setting.input_poison, payload)
            inputs.append(self._tensor(buffer, array.shape, dtype))
        names = ["out"] if len(call.outputs) == 1 else [f"output {n}" for n in call.case.output_positions]
        outputs = [
            self.output(spec.shape, onnx_dtype(spec.dtype), placement.out_offset, setting, name)
            for spec, name in zip(call.outputs, names, strict=True)
        ]
        outs, out_buffers = [out for out, _ in outputs], [buffer for _, buffer in outputs]
        return Binding(
            call, setting, inputs, buffers, outs, out_buffers, self._scratch.values(), self._constants
        )

    def output(
        self, shape: tuple[int, ...], dtype: int, offset: int = 0, setting: Setting = FIRST, name: str = "out"
    ) -> tuple[Tensor, Buffer]:
        buffer = self.buffer(name, stored_bytes(shape, dtype), offset * element_bytes(dtype), setting)
        buffer.fill(setting.output_poison)
        return self._tensor(buffer, shape, dtype), buffer

    def scratch(self, number: int, nbytes: int, setting: Setting) -> Tensor:
        """A captured call gets the buffer of the eager one before it, as nothing can be copied in capture."""
        key = number, nbytes, setting
        if key not in self._scratch:
            buffer = self.buffer(f"scratch {number}", nbytes, 0, setting)
            buffer.fill(setting.output_poison)
            self._scratch[key] = buffer
        return self._tensor(self._scratch[key], (nbytes,), TensorProto.UINT8)

    def constant(self, raw: Bytes) -> Tensor:
        """A plan's own array. It is kept from run to run, so its guard page is always the one after it."""
        buffer = self.buffer("an uploaded array", raw.size, 0, SECOND)
        buffer.fill(SECOND.input_poison, raw)
        self._constants.append(buffer)
        return self._tensor(buffer, raw.shape, TensorProto.UINT8)

    def buffer(
        self, name: str, nbytes: int, offset: int, setting: Setting, exactly_flush: bool = False
    ) -> Buffer:
        region = self._regions.take(nbytes + offset)
        start = region.start_for(nbytes, offset, setting.flush, exactly_flush or self.all_flush)
        buffer = Buffer(name, region, start - start % self.alignment, nbytes)
        self._buffers.append(buffer)
        return buffer

    def describe(self, address: int) -> str:
        """Where a faulting address on the host lies. Empty if it is near no buffer."""
        near = (
            one for one in self._buffers if isinstance(one.region, HostRegion) and one.region.is_near(address)
        )
        return next((buffer.describe(address) for buffer in near), "")

    def _tensor(self, buffer: Buffer, shape: tuple[int, ...], dtype: int) -> Tensor:
        return Tensor(self._device, 0 if dtype == TensorProto.STRING else buffer.pointer, shape, dtype)
