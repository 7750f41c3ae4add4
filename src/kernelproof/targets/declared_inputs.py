"""Reads what a rule or a module says about the inputs that may be strided."""

from collections.abc import Collection

from ..core.errors import SetupError
from ..operators.record import Operator


def named_inputs(operator: Operator, said: object, where: str) -> frozenset[str]:
    """`said` is True for all, or one name or several. `where` begins an error's message."""
    names = list(dict.fromkeys(port.name for one in operator.reference.signatures for port in one.inputs))
    if isinstance(said, bool):
        return frozenset(names if said else ())
    listed = list(said) if isinstance(said, Collection) and not isinstance(said, str) else [said]
    if unknown := [name for name in listed if name not in names]:
        has = (
            f"the inputs of {operator.name} are {', '.join(names)}"
            if names
            else f"{operator.name} has no input"
        )
        raise SetupError(f"{where} names {unknown[0]!r}, but {has}")
    return frozenset(map(str, listed))
