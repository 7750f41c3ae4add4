"""What the installed onnx says of an operator."""

from functools import cache

from onnx import TensorProto, defs

from .dtypes import BY_CODE, DType

NEWEST_OPSET: int = defs.onnx_opset_version()


@cache
def schema(op: str, opset: int) -> defs.OpSchema | None:
    try:
        return defs.get_schema(op, opset)
    except (defs.SchemaError, TypeError):
        return None


def version_of(op: str, opset: int) -> int:
    """0 for an opset from before the operator."""
    found = schema(op, opset)
    return found.since_version if found else 0


@cache
def versions(op: str) -> tuple[int, ...]:
    return tuple(sorted({version_of(op, opset) for opset in range(1, NEWEST_OPSET + 1)} - {0}))


@cache
def opsets(op: str, version: int) -> tuple[int, ...]:
    return tuple(opset for opset in range(version, NEWEST_OPSET + 1) if version_of(op, opset) == version)


@cache
def input_names(op: str, opset: int) -> tuple[str, ...]:
    found = schema(op, opset)
    return tuple(formal.name for formal in found.inputs) if found else ()


@cache
def dtypes(op: str, version: int, position: int | None) -> tuple[DType, ...]:
    """The element types of an input, or with None of the output, in the order of ONNX's type codes."""
    found = defs.get_schema(op, version)
    formal = found.outputs[0] if position is None else found.inputs[position]
    names = [text.removeprefix("tensor(").removesuffix(")").upper() for text in formal.types]
    return tuple(BY_CODE[code] for code in sorted(map(TensorProto.DataType.Value, names)))
