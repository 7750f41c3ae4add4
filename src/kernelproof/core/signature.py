"""What an operator takes and gives in each of its versions: from `onnx.defs`, or as a plugin declares it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

from onnx import TensorProto, defs, helper

from .dtypes import BY_CODE, BY_NAME, DType

MAIN_ROLE = "dtype"
_Option = defs.OpSchema.FormalParameterOption
_ATTRIBUTE_TYPES = {int: "INT", float: "FLOAT", str: "STRING"}


@dataclass(frozen=True)
class Port:
    """A formal input or output."""

    name: str
    variable: str
    """Ports with the same type variable have the same dtype."""
    dtypes: tuple[DType, ...]
    optional: bool = False
    variadic: bool = False


@dataclass(frozen=True, eq=False)
class Signature:
    """One version. It is a copy of ONNX's schema, whose accessors are slow."""

    op: str
    domain: str
    version: int
    opsets: range
    """Those in which this version is in force."""
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    attribute_types: Mapping[str, str] = field(default_factory=dict)
    """By the names of `AttributeProto`, such as `INTS`."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    required_attributes: tuple[str, ...] = ()

    def input(self, position: int) -> Port | None:
        return port_at(self.inputs, position)

    def output(self, position: int) -> Port | None:
        return port_at(self.outputs, position)

    @cached_property
    def roles(self) -> dict[str, Port]:
        """The type variables that cases differ in, each under the name of its trait.

        The main one is the first output's, unless that has only one dtype and an input has several.
        """
        free = [port for port in (self.outputs[0], *self.inputs, *self.outputs) if len(port.dtypes) > 1]
        main, *others = free or [self.outputs[0]]
        roles = {MAIN_ROLE: main}
        for port in others:
            if all(port.variable != taken.variable for taken in roles.values()):
                roles[f"{port.name}_dtype"] = port
        return roles

    def narrowed(self, only: Mapping[str, frozenset[DType]]) -> "Signature":
        """With fewer dtypes for these type variables, and the same roles."""

        def within(port: Port) -> Port:
            allowed = only.get(port.variable, port.dtypes)
            return replace(port, dtypes=tuple(dtype for dtype in port.dtypes if dtype in allowed))

        found = replace(
            self, inputs=tuple(map(within, self.inputs)), outputs=tuple(map(within, self.outputs))
        )
        vars(found)["roles"] = {role: within(port) for role, port in self.roles.items()}
        return found


_declared: dict[tuple[str, str], dict[int, Signature]] = {}


def port_at(ports: Sequence[Port], position: int) -> Port | None:
    if position < len(ports):
        return ports[position]
    return ports[-1] if ports and ports[-1].variadic else None


def name_at(ports: Sequence[Port], position: int) -> str | None:
    """The members of a variadic port are numbered."""
    port = port_at(ports, position)
    if port is None or not port.variadic:
        return port.name if port else None
    return f"{port.name}[{position - len(ports) + 1}]"


def signatures(op: str, domain: str = "") -> tuple[Signature, ...]:
    """Every version, oldest first. Empty for an operator that is unknown here."""
    declared = _declared.get((domain, op))
    return tuple(declared[version] for version in sorted(declared)) if declared else _from_onnx(op, domain)


def signature_at(op: str, opset: int, domain: str = "") -> Signature | None:
    """The newest version that is no newer than `opset`."""
    return next((found for found in reversed(signatures(op, domain)) if found.version <= opset), None)


def declare(
    op: str,
    *,
    domain: str,
    inputs: Mapping[str, str],
    outputs: Mapping[str, str],
    types: Mapping[str, Sequence[str]],
    attributes: Mapping[str, Any] | None = None,
    version: int = 1,
) -> None:
    """Give the signature of an operator that `onnx.defs` lacks.

    Ports map their names to type variables, and `types` maps those to NumPy's names of dtypes. A port whose
    name ends in `?` is optional, and one that ends in `...` variadic. An attribute maps to its default, or
    to a type such as `int` or `list[float]` if it is required.
    """
    if _from_onnx(op, domain):
        raise ValueError(f"onnx already has {op} in the domain {domain!r}, so it needs no declaration")
    if not outputs:
        raise ValueError(f"{op} needs an output")
    given = attributes or {}
    defaults = {name: value for name, value in given.items() if not callable(value)}
    _declared.setdefault((domain, op), {})[version] = Signature(
        op,
        domain,
        version,
        range(version, version + 1),
        tuple(_declared_port(*item, types) for item in inputs.items()),
        tuple(_declared_port(*item, types) for item in outputs.items()),
        {name: _attribute_type(name, value) for name, value in given.items()},
        defaults,
        tuple(name for name in given if name not in defaults),
    )


def _declared_port(name: str, variable: str, types: Mapping[str, Sequence[str]]) -> Port:
    names = types.get(variable)
    if not names or any(dtype not in BY_NAME for dtype in names):
        raise ValueError(f"types[{variable!r}] should list some of {', '.join(BY_NAME)}, not {names!r}")
    dtypes = tuple(BY_NAME[dtype] for dtype in names)
    return Port(name.rstrip("?."), variable, dtypes, name.endswith("?"), name.endswith("..."))


def _attribute_type(name: str, value: Any) -> str:
    """From a default or a type."""
    if isinstance(value, list):
        return _attribute_type(name, value[0] if value else int) + "S"
    if getattr(value, "__origin__", None) is list:
        return _attribute_type(name, value.__args__[0]) + "S"
    kind = value if isinstance(value, type) else type(value)
    if kind not in _ATTRIBUTE_TYPES:
        raise ValueError(f"the attribute {name!r} should be an int, a float, a str or a list, not {value!r}")
    return _ATTRIBUTE_TYPES[kind]


@cache
def _from_onnx(op: str, domain: str) -> tuple[Signature, ...]:
    found: list[Signature] = []
    _, opset = defs.C.schema_version_map().get(domain, (0, 0))
    while opset > 0 and defs.has(op, opset, domain):
        found.insert(0, _copy(defs.get_schema(op, opset, domain), opset))
        opset = found[0].version - 1
    return tuple(found)


def _copy(schema: defs.OpSchema, last_opset: int) -> Signature:
    attributes = schema.attributes
    return Signature(
        schema.name,
        schema.domain,
        schema.since_version,
        range(schema.since_version, last_opset + 1),
        tuple(map(_port, schema.inputs)),
        tuple(map(_port, schema.outputs)),
        {name: str(attribute.type).rpartition(".")[2] for name, attribute in attributes.items()},
        {
            name: helper.get_attribute_value(attribute.default_value)
            for name, attribute in attributes.items()
            if attribute.default_value.type
        },
        tuple(sorted(name for name, attribute in attributes.items() if attribute.required)),
    )


def _port(formal: defs.OpSchema.FormalParameter) -> Port:
    """Sequences and optionals are left out. Dtypes are in the order of ONNX's type codes."""
    names = [text[len("tensor(") : -1].upper() for text in formal.types if text.startswith("tensor(")]
    dtypes = tuple(BY_CODE[code] for code in sorted(map(TensorProto.DataType.Value, names)))
    optional, variadic = formal.option == _Option.Optional, formal.option == _Option.Variadic
    return Port(formal.name, formal.type_str, dtypes, optional, variadic)
