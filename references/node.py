"""One call of an operator, checked against its signature."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kernelproof.core.signature import Port, Signature, name_at, port_at, signatures

from .arrays import INT64_MAX, Array, DType, Readable, Shape, read
from .errors import Invalid, Undefined

NUMPY_MAX_RANK = 64
_CLASSES = {"FLOAT": (float, np.floating), "STRING": (str, bytes), "TENSOR": (np.ndarray,)}


@dataclass(frozen=True)
class CheckedNode:
    """Making one checks arity, dtypes and attribute types. The rest is for the reference."""

    signature: Signature
    given: Mapping[str, Any]
    """The attributes that the node spells out."""
    inputs: Sequence[Readable | None]
    outputs: Sequence[bool]
    types: dict[str, DType] = field(default_factory=dict)
    """What the inputs bind the type variables to."""

    def __post_init__(self) -> None:
        self._check_attributes()
        self._check_arity("input", [tensor is not None for tensor in self.inputs])
        self._check_arity("output", self.outputs)
        self._check_dtypes()

    @property
    def version(self) -> int:
        return self.signature.version

    def attribute(self, name: str) -> Any:
        """As given, or the default, or None. A float is the float32 that a model holds."""
        return _as_stored(self.given.get(name, self.signature.defaults.get(name)))

    def flag(self, name: str) -> bool:
        value = self.attribute(name)
        if value not in (0, 1):
            raise self.invalid(f"{name} must be 0 or 1, not {value}", house=True)
        return bool(value)

    def choice(self, name: str, allowed: Sequence[str], in_other_versions: Sequence[str] = ()) -> str:
        value: str = self.attribute(name)
        if value not in allowed:
            message = f"{name} must be one of {', '.join(allowed)}, not {value!r}"
            raise self.invalid(message, house=value in in_other_versions)
        return value

    def optional(self, index: int) -> Readable | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def required(self, index: int) -> Readable:
        tensor = self.optional(index)
        if tensor is None:
            raise self.invalid(f"input {name_at(self.signature.inputs, index)} is required")
        return tensor

    def array(self, index: int) -> Array:
        """A whole input. It is read-only, since the target is given the same one."""
        tensor = self.required(index)
        array = read(tensor).reshape(tensor.shape)
        array.flags.writeable = False
        return array

    def vector(self, index: int) -> list[int]:
        tensor = self.required(index)
        if len(tensor.shape) != 1:
            name = name_at(self.signature.inputs, index)
            raise self.invalid(f"{name} must have rank 1, not {len(tensor.shape)}")
        return list(read(tensor).tolist())

    def axis(self, number: int, rank: int) -> int:
        """Counted from the front."""
        if not -rank <= number < rank:
            raise self.invalid(f"axis {number} must lie in [{-rank}, {rank - 1}]")
        return number % rank

    def output_dtype(self, index: int = 0) -> DType:
        """For an output whose dtype the inputs or the signature decide."""
        port = self.signature.output(index)
        assert port is not None
        return self.types.get(port.variable, port.dtypes[0])

    def invalid(self, message: str, house: bool = False) -> Invalid:
        return Invalid(f"{self.signature.op}-{self.version}: {message}", house)

    def check_output_dtype(self, dtype: DType, source: str) -> None:
        if dtype not in self.signature.outputs[0].dtypes:
            elsewhere = any(dtype in other.outputs[0].dtypes for other in self._all_versions)
            raise self.invalid(f"{source} cannot be {dtype}", house=elsewhere)

    def check_output_shape(self, shape: Shape, dtype: DType) -> None:
        if any(length < 0 for length in shape):
            raise self.invalid(f"the output shape {list(shape)} has a negative length")
        # Empty axes do not count: the strides of the others must still fit.
        if math.prod(filter(None, shape)) * dtype.itemsize > INT64_MAX:
            countable = max(math.prod(shape), *shape) <= INT64_MAX
            raise self.invalid(f"the size of the output shape {list(shape)} overflows int64", house=countable)
        if len(shape) > NUMPY_MAX_RANK:
            raise Undefined(f"{self.signature.op}: NumPy cannot hold an output of rank {len(shape)}")

    @property
    def _all_versions(self) -> Sequence[Signature]:
        """What only another version allows is refused by a house rule, since runtimes often take it."""
        return signatures(self.signature.op, self.signature.domain)

    def _check_attributes(self) -> None:
        types = self.signature.attribute_types
        for name, value in self.given.items():
            if name not in types:
                elsewhere = any(name in other.attribute_types for other in self._all_versions)
                raise self.invalid(f"there is no attribute {name!r}", house=elsewhere)
            if not _has_type(value, types[name]):
                raise self.invalid(f"attribute {name} must be of type {types[name]}: {value!r}")
        for name in self.signature.required_attributes:
            if name not in self.given:
                raise self.invalid(f"attribute {name} is required")

    def _check_arity(self, side: str, present: Sequence[bool]) -> None:
        def ports_of(signature: Signature) -> Sequence[Port]:
            return signature.inputs if side == "input" else signature.outputs

        ports, count = ports_of(self.signature), len(present)
        if count and not port_at(ports, count - 1):
            elsewhere = any(port_at(ports_of(other), count - 1) for other in self._all_versions)
            raise self.invalid(f"takes at most {len(ports)} {side}s, not {count}", house=elsewhere)
        for position in range(max(count, len(ports))):
            port = ports[min(position, len(ports) - 1)]
            if not (port.optional or (position < count and present[position])):
                raise self.invalid(f"{side} {name_at(ports, position)} is required")

    def _check_dtypes(self) -> None:
        for position, tensor in enumerate(self.inputs):
            port = self.signature.input(position)
            if tensor is None or port is None:
                continue
            bound, dtype = self.types.setdefault(port.variable, tensor.dtype), tensor.dtype
            if bound != dtype:
                name = name_at(self.signature.inputs, position)
                raise self.invalid(f"input {name} must be {bound} like the data, not {dtype}")
            if dtype not in port.dtypes:
                others = (other.input(position) for other in self._all_versions)
                elsewhere = any(other and dtype in other.dtypes for other in others)
                raise self.invalid(f"input {port.name} cannot be {dtype}", house=elsewhere)


def _as_stored(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_stored(item) for item in value]
    if isinstance(value, float):
        return float(np.float32(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _has_type(value: object, attribute_type: str) -> bool:
    if attribute_type == "INT":
        return isinstance(value, int | np.integer) and -INT64_MAX - 1 <= int(value) <= INT64_MAX
    if attribute_type.endswith("S"):
        return isinstance(value, list | tuple) and all(_has_type(item, attribute_type[:-1]) for item in value)
    return isinstance(value, _CLASSES.get(attribute_type, ()))
