"""Results as JSON values, whole: with witnesses and evidence. Unlike a pickle, reading one runs no code."""

import base64
import zlib
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from ...core.case import Array, Case, Placement
from ...core.coverage import SkippedNodes
from ...core.dtypes import BY_NAME
from ...core.layout import Layout
from ...core.results import Cell, Evidence, Fault, Kinship, NodeResult, Reason, Section
from ...core.trial import Trial
from ..outline import NodeOutline, Outline

_CLASSES: dict[str, type] = {
    kind.__name__: kind
    for kind in (
        *(Section, Cell, NodeResult, Reason, Fault, Kinship, Evidence),
        *(Trial, Case, Placement, Layout, Outline, NodeOutline, SkippedNodes),
    )
}
_NAMES = {dtype: name for name, dtype in BY_NAME.items()}


def encoded(value: Any) -> Any:
    """Whatever JSON lacks becomes an object with one key, which names its kind."""
    if is_dataclass(value):
        content = {field.name: encoded(getattr(value, field.name)) for field in fields(value) if field.init}
        return {type(value).__name__: content}
    match value:
        case np.ndarray():
            return {"array": _array_parts(value)}
        case np.generic():
            return encoded(value.item())
        case dict():
            return {"dict": {key: encoded(item) for key, item in value.items()}}
        case tuple():
            return {"tuple": list(map(encoded, value))}
        case list():
            return list(map(encoded, value))
        case bytes():
            return {"bytes": base64.b64encode(zlib.compress(value, 1)).decode()}
        case str() | int() | float() | None:
            return value
    return repr(value)  # A target may put any object into an array.


def decoded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(decoded, value))
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    match kind:
        case "array":
            return _array(*decoded(content))
        case "tuple":
            return tuple(decoded(content))
        case "bytes":
            return zlib.decompress(base64.b64decode(content))
    items = {key: decoded(item) for key, item in content.items()}
    return items if kind == "dict" else _CLASSES[kind](**items)


def _array_parts(array: Array) -> Any:
    content = array.ravel().tolist() if array.dtype.hasobject else array.tobytes()
    return encoded([_NAMES.get(array.dtype, array.dtype.str), list(array.shape), content])


def _array(dtype: str, shape: list[int], content: bytes | list[object]) -> Array:
    if isinstance(content, list):
        return np.fromiter(content, object, len(content)).reshape(shape)
    return np.frombuffer(content, BY_NAME.get(dtype, dtype)).reshape(shape)
