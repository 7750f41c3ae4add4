"""Cases and values as text for people."""

import re
import signal
from dataclasses import replace
from typing import Any

import numpy as np

from .case import Array, Attribute, Case
from .dtypes import bits_of, dtype_name, is_float
from .literal import placement_literal
from .signature import name_at, signature_at

_MOST_SHOWN = 48
_MOST_TENSORS = 12


def number_text(value: Any) -> str:
    """The shortest text that tells the value from its neighbours in its own type."""
    return repr(value) if isinstance(value, str) else str(value)


def element_text(array: Array, index: tuple[int, ...], with_bits: bool = False) -> str:
    text = number_text(array[index])
    if with_bits and is_float(array.dtype):
        return f"{text} ({int(bits_of(array)[index]):#0{2 + 2 * array.dtype.itemsize}x})"
    if with_bits and array.dtype.kind == "c":
        return f"{text} (bytes {array[index].tobytes().hex()})"
    return text


def tensor_text(array: Array) -> str:
    shown = ", ".join(map(number_text, array.reshape(-1)[:_MOST_SHOWN]))
    more = f", ... {array.size - _MOST_SHOWN:,} more" if array.size > _MOST_SHOWN else ""
    return f"{dtype_name(array.dtype)}{list(array.shape)} = [{shown}{more}]"


def attribute_text(value: Attribute) -> str:
    """A float is shown as the float32 that a model holds."""
    if isinstance(value, np.ndarray):
        return tensor_text(value)
    if isinstance(value, list):
        more = f", ... {len(value) - _MOST_SHOWN:,} more" * (len(value) > _MOST_SHOWN)
        return f"[{', '.join(map(attribute_text, value[:_MOST_SHOWN]))}{more}]"
    with np.errstate(over="ignore"):
        return str(np.float32(value)) if isinstance(value, float) else repr(value)


def input_name(case: Case, position: int) -> str:
    signature = signature_at(case.op, case.opset, case.domain)
    return name_at(signature.inputs if signature else (), position) or f"input_{position}"


def output_labels(case: Case) -> list[str]:
    """How each output is called in a message. The only one needs no name."""
    if len(case.outputs) == 1:
        return [""]
    signature = signature_at(case.op, case.opset, case.domain)
    ports = signature.outputs if signature else ()
    return [name_at(ports, position) or f"output_{position}" for position in case.output_positions]


def asked_outputs(case: Case) -> str:
    labels = iter(output_labels(case))
    outputs = [next(labels) if is_wanted else "(left out)" for is_wanted in case.outputs]
    return ", ".join(_abridged(outputs, "... {:,} more"))


def case_text(case: Case) -> str:
    settings = [f"{case.domain} opset {case.opset}".strip()]
    for name, value in sorted(case.attributes.items()):
        settings.append(f"{name}={attribute_text(value)}")
    inputs = []
    for index, (array, shape) in enumerate(zip(case.inputs, case.input_shapes, strict=True)):
        if array is not None:
            tiled = f"{list(shape)}, tiled with " if shape != array.shape else ""
            inputs.append(f"  {input_name(case, index)}: {tiled}{tensor_text(array)}")
    lines = [f"{case.op}({', '.join(settings)})", *_abridged(inputs, "  ... {:,} more inputs")]
    if len(case.outputs) > 1:
        lines.append(f"  outputs: {asked_outputs(case)}")
    if settings := [f"{name}={value}" for name, value in placement_facts(case).items() if name != "tiles"]:
        lines.append("  called with " + ", ".join(settings))
    return "\n".join(lines)


def placement_facts(case: Case) -> dict[str, object]:
    """A layout is given as its strides, in elements."""
    strides = {f"strides of {input_name(case, at)}": list(own) for at, own in case.strides.items()}
    return strides | placement_literal(replace(case.placement, layouts=()))


def _abridged(items: list[str], gap: str) -> list[str]:
    """The last one stays, since its name gives their number."""
    if len(items) <= _MOST_TENSORS:
        return items
    return [*items[: _MOST_TENSORS - 2], gap.format(len(items) - _MOST_TENSORS + 1), items[-1]]


def describe_exit(code: int) -> str:
    if code < 0:
        return f"killed by {signal.Signals(-code).name} ({signal.strsignal(-code)})"
    return f"ended with exit status {code}"


def clip(text: str, limit: int = 2000) -> str:
    """Drop the middle of a long text, since a traceback names its cause at the end. Words stay whole."""
    if len(text) <= limit:
        return text
    half = limit // 2
    start = re.sub(r"\s\S{0,40}\Z", "", text[:half])
    end = re.sub(r"\A\S{0,40}\s", "", text[-half:])
    return f"{start} [… {len(text) - len(start) - len(end):,} characters left out …] {end}"


def some_of(names: list[str], limit: int = 10) -> str:
    listed = ", ".join(clip(name, 200) for name in names[:limit])
    return listed if len(names) <= limit else f"{listed} and {len(names) - limit:,} more"
