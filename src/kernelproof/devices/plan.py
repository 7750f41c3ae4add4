"""A launch plan: the outputs of a call, and the launches that write them.

Nothing in a plan depends on an address, so it can be kept and run on any buffers of its shapes.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from .base import Argument, BoundLaunch, Device, Dim3, Program
from .parameters import ADDRESS, fitted
from .tensor import Tensor


@dataclass(frozen=True)
class InputAddress:
    """As an argument, the address of an input. It is 0 for one that is absent."""

    position: int


@dataclass(frozen=True)
class OutputAddress:
    """As an argument, the address of an output."""

    index: int = 0


@dataclass(frozen=True, eq=False)
class Scratch:
    """As an argument, the address of unset memory. Launches that are given the same object share it."""

    nbytes: int


Address = InputAddress | OutputAddress | Scratch | bytes
"""`bytes` are copied to the device when the plan is bound."""
OUTPUT = OutputAddress()


@dataclass(frozen=True, eq=False)
class Pointing:
    """An argument that holds addresses: a struct with pointers, or a pointer into a buffer."""

    value: Argument
    addresses: tuple[tuple[int, Address], ...]
    """Each is added to the 8 bytes at that offset in `value`."""


class TensorSpec(NamedTuple):
    shape: tuple[int, ...]
    dtype: int
    """An `onnx.TensorProto` data type."""


@dataclass(frozen=True)
class KernelLaunch:
    program: Program
    entry: str
    grid: Dim3
    block: Dim3
    arguments: tuple[Address | Pointing | Argument | float | None, ...]
    """Python's numbers get the types of their parameters, and None is a null pointer."""
    shared_bytes: int = 0
    waits_itself: bool = False
    """The kernel has a `griddepcontrol.wait` of its own, so it may start while the one before it drains."""


@dataclass(frozen=True)
class LaunchPlan:
    outputs: Sequence[TensorSpec]
    launches: Sequence[KernelLaunch]
    """They run in this order, on the caller's stream."""


class BoundPlan:
    """A plan's launches, built for a device. Keep it for as long as any graph that recorded it."""

    def __init__(self, plan: LaunchPlan, device: Device, input_count: int) -> None:
        self.outputs = plan.outputs
        self._device = device
        arguments = [address for launch in plan.launches for address in _addresses(launch)]
        self.scratch = list(dict.fromkeys(one for one in arguments if isinstance(one, Scratch)))
        constants = list(dict.fromkeys(one for one in arguments if isinstance(one, bytes)))
        self._uploaded = [device.upload(np.frombuffer(raw, np.uint8)) for raw in constants]
        self._fixed = [0, *(tensor.pointer for tensor in self._uploaded)]

        # `launch` makes a table of addresses in this order.
        table: list[object] = [None, *constants, *map(InputAddress, range(input_count))]
        table += [*map(OutputAddress, range(len(plan.outputs))), *self.scratch]
        slots = {address: slot for slot, address in enumerate(table)}

        def slot_of(address: Any) -> int:
            if isinstance(address, InputAddress):
                return slots[InputAddress(address.position) if address.position < input_count else None]
            return slots[address]

        self._steps = [
            (self._bind(launch), _picker(*map(slot_of, _addresses(launch)))) for launch in plan.launches
        ]

    def run(self, addresses: list[int], held: dict[Scratch, Tensor] | None = None) -> None:
        """`addresses` are the inputs' and then the outputs'. `held` keeps scratch memory for a later plan."""
        held = {} if held is None else held
        held |= {one: self._device.scratch(one.nbytes) for one in self.scratch if one not in held}
        self.launch(addresses + [held[one].pointer for one in self.scratch])

    def launch(self, addresses: list[int], stream: int | None = None) -> None:
        """`addresses` are the inputs', the outputs' and then those of `scratch`. Any more are ignored."""
        table = self._fixed + addresses
        for launch, pick in self._steps:
            launch(pick(table), stream)

    def _bind(self, launch: KernelLaunch) -> BoundLaunch:
        device, function = self._device, self._device.function(launch.program, launch.entry)
        given = [ADDRESS if isinstance(one, Address) else one for one in launch.arguments]
        plain = [one.value if isinstance(one, Pointing) else one for one in given]
        values: list[Any] = fitted(launch.program, launch.entry, function.parameters, plain)
        count = len(_addresses(launch))
        if count <= len(given) and all(one is ADDRESS for one in given[:count]):
            rest = tuple(values[count:])
            return device.bind(
                function, launch.grid, launch.block, count, rest, launch.shared_bytes, launch.waits_itself
            )

        def launch_at(addresses: Sequence[int], stream: int | None = None) -> None:
            due = iter(addresses)
            arguments = tuple(_completed(*pair, due) for pair in zip(given, values, strict=True))
            with device.using_stream(stream):
                device.launch(function, launch.grid, launch.block, arguments, launch.shared_bytes)

        return launch_at


def _picker(*slots: int) -> Callable[[list[int]], Sequence[int]]:
    if len(slots) > 1:
        return itemgetter(*slots)
    # For one index, itemgetter would not give a sequence.
    return itemgetter(slice(slots[0], slots[0] + 1) if slots else slice(0))


def _addresses(launch: KernelLaunch) -> list[Address]:
    found: list[Address] = []
    for argument in launch.arguments:
        if isinstance(argument, Pointing):
            found += [address for _, address in argument.addresses]
        elif isinstance(argument, Address):
            found.append(argument)
    return found


def _completed(given: object, value: Argument, addresses: Iterator[int]) -> Argument:
    """The argument, with as many of the next `addresses` as it holds."""
    if given is ADDRESS:
        return np.uint64(next(addresses))
    if not isinstance(given, Pointing):
        return value
    raw = np.frombuffer(bytearray(value.tobytes()), np.uint8)
    for offset, _ in given.addresses:
        raw[offset : offset + 8].view(np.uint64)[:] += np.uint64(next(addresses))
    return raw.view(f"V{raw.size}")
