"""The CUDA programs behind the operators, for building them ahead of their first call."""

from .devices.base import Program
from .operators import OPERATORS, operator_class


def programs(op: str | None = None) -> list[Program]:
    """Everything that an operator, or any of them, can launch."""
    kinds = OPERATORS.values() if op is None else [operator_class(op)]
    return list(dict.fromkeys(program for kind in kinds for program in kind.programs))


def representative_entries() -> list[tuple[Program, str]]:
    """A few entries that between them cover every template and fast path."""
    chosen = {entry for kind in OPERATORS.values() for entry in kind.representative_entries}
    return [(program, entry) for program in programs() for entry in program.entries if entry in chosen]
