"""The CUDA programs behind the operators, for building them ahead of their first call."""

from kernelproof.devices.base import Program

from .launchers import LAUNCHERS, launcher_class


def programs(op: str | None = None) -> list[Program]:
    """Everything that an operator, or any of them, can launch."""
    kinds = LAUNCHERS.values() if op is None else [launcher_class(op)]
    return list(dict.fromkeys(program for kind in kinds for program in kind.programs))


def strided_inputs(op: str) -> tuple[int, ...]:
    """The positions of the inputs that may have any strides. Every operator takes a channels-last `out`."""
    return launcher_class(op).strided_inputs


def representative_entries() -> list[tuple[Program, str]]:
    """A few entries that between them cover every template and fast path."""
    chosen = {entry for kind in LAUNCHERS.values() for entry in kind.representative_entries}
    return [(program, entry) for program in programs() for entry in program.entries if entry in chosen]
