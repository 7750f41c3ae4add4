"""Fits a launch's arguments to a kernel's parameters, alike on both devices."""

from collections.abc import Sequence

import numpy as np

from .base import Argument, Parameter, Program
from .errors import ArgumentError, ArgumentOverflow
from .source.signatures import declared_parameters

ADDRESS = object()
"""Stands for an address that is known only at the launch."""
_KINDS = {
    "p": "a pointer",
    "f": "a float",
    "i": "an integer",
    "u": "an unsigned integer",
    "b": "a bool",
    "V": "a struct",
}


class _Misfit(Exception):
    pass


def fitted(
    program: Program, entry: str, parameters: Sequence[Parameter], arguments: Sequence[object]
) -> list[object]:
    """Python's numbers and None get the parameter's type. NumPy's values have to have it."""
    if len(arguments) != len(parameters):
        raise ArgumentError(_wrong_count(program, entry, parameters, len(arguments)))
    values = []
    for position, (parameter, argument) in enumerate(zip(parameters, arguments, strict=True)):
        try:
            values.append(_fitted(parameter, argument))
        except (_Misfit, OverflowError) as error:
            name = _names(program, entry, len(parameters))[position]
            wanted = (
                f"{name} of {entry} in {program.label} is {_KINDS[parameter.kind]} of {parameter.size} bytes"
            )
            if isinstance(error, OverflowError):
                raise ArgumentOverflow(f"{wanted}, which cannot hold {argument}") from None
            raise ArgumentError(f"{wanted}, but was given {error}") from None
    return values


def _fitted(parameter: Parameter, argument: object) -> object:
    size, kind = parameter
    if argument is ADDRESS or argument is None:
        if kind != "p":
            raise _Misfit("None" if argument is None else "a buffer")
        return np.uint64(0) if argument is None else argument
    if isinstance(argument, np.generic | np.ndarray):
        return _checked(parameter, argument)
    if (isinstance(argument, int) and kind in "iubf") or (isinstance(argument, float) and kind == "f"):
        with np.errstate(over="ignore"):  # A double becomes a float as in C.
            return np.dtype(f"{kind}{size}").type(argument)
    advice = ": pass a NumPy value of that size" if kind == "V" else ""
    raise _Misfit(f"the {type(argument).__name__} {argument!r:.60}{advice}")


def _checked(parameter: Parameter, argument: Argument) -> Argument:
    size, kind = parameter
    given = argument.dtype.kind
    suits = {"p": "u", "f": "f", "V": given}.get(kind, "iub")
    if size == 2:  # A kernel may take a 16-bit float as its bits.
        suits = given
    if argument.nbytes != size or given not in suits or given == "O":
        what = argument.dtype.name if argument.ndim == 0 else f"an array of {argument.dtype.name}"
        raise _Misfit(f"{what}, of {argument.nbytes} bytes")
    # CuPy takes only some types of scalar, and arrays of one element.
    return np.frombuffer(argument.tobytes(), f"V{size}") if "V" in (kind, given) else argument


def _wrong_count(program: Program, entry: str, parameters: Sequence[Parameter], given: int) -> str:
    names = _names(program, entry, len(parameters))
    detail = (
        f"nothing is left for {names[given]}"
        if given < len(names)
        else f"the last is {names[-1]}"
        if names
        else "it has none"
    )
    return f"{entry} in {program.label} takes {len(names)} arguments, but was given {given}: {detail}"


def _names(program: Program, entry: str, count: int) -> list[str]:
    declared = declared_parameters(program, entry, count) or [""] * count
    return [f"parameter {number} ({text})".removesuffix(" ()") for number, text in enumerate(declared, 1)]
