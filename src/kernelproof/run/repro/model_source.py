"""A call's model and inputs as Python source."""

import re
import textwrap
from pathlib import Path

import onnx
from onnx import AttributeProto, ModelProto, helper, numpy_helper

from ...core.case import Array, Call, Case, Tiles
from ...core.case_folder import read_tensor
from ...core.onnx_form import feeds, to_model
from .literals import WIDTH, array_source, call_source

_LONGEST_LITERAL = 20_000
"""Characters. A bug report holds about three times as many."""


def model_source(name: str, call: Call) -> str:
    """ONNX's text syntax, and then code for whatever that would not carry exactly."""
    case, model = call.case, to_model(call)
    model.ClearField("producer_name")
    lines = [
        f"{name}.graph.initializer.append({_tensor(numpy_helper.to_array(tensor), tensor.name)})"
        for tensor in model.graph.initializer
    ]
    model.graph.ClearField("initializer")
    node = model.graph.node[0]
    for value in model.graph.input if case.placement.tiles and not case.placement.symbolic else ():
        shape = case.input_shapes[case.input_names.index(value.name)]
        for dim, length in zip(value.type.tensor_type.shape.dim, shape, strict=True):
            dim.dim_value = length
    attributes = list(case.node().attribute)
    node.ClearField("attribute")
    for attribute in attributes:
        node.attribute.append(attribute)
        if attribute.type == AttributeProto.TENSOR or not _text(model):
            node.attribute.pop()
            lines.append(f"{name}.graph.node[0].attribute.append({_attribute(attribute)})")
    if text := _text(model):
        made = f'onnx.parser.parse_model("""\n{textwrap.indent(text, "    ")}\n""")'
    else:
        made = f"onnx.load_model_from_string({model.SerializeToString()!r})"
    return "\n".join([f"{name} = {made}", *lines])


def inputs_source(case: Case, folder: Path) -> str:
    """`folder` holds the saved case, whose files stand in for tensors that no literal can hold."""
    tiles = dict(zip(case.input_names, case.placement.tiles, strict=False))
    sources = {name: _input(array, tiles.get(name, ()), folder) for name, array in feeds(case).items()}
    for position, strides in case.strides.items():
        if (name := case.input_names[position]) in sources:
            sources[name] = call_source("strided", [sources[name], repr(strides)])
    return call_source("", [f'"{name}": {source}' for name, source in sources.items()], "{}")


def _input(array: Array, tiles: Tiles, folder: Path) -> str:
    source = array_source(array, tiles)
    for path in sorted(folder.rglob("input_*.pb")) if len(source) > _LONGEST_LITERAL else ():
        saved = read_tensor(path)
        if (saved.dtype, saved.shape) == (array.dtype, array.shape) and _content(saved) == _content(array):
            loaded = f'load("{path.relative_to(folder).as_posix()}")'
            return f"np.tile({loaded}, {tiles})" if tiles else loaded
    return source


def _content(array: Array) -> object:
    return array.tolist() if array.dtype == object else array.tobytes()


def _tensor(array: Array, name: str = "") -> str:
    return call_source("numpy_helper.from_array", [array_source(array), *([f'"{name}"'] if name else [])])


def _attribute(attribute: AttributeProto) -> str:
    value = helper.get_attribute_value(attribute)
    if attribute.type == AttributeProto.TENSOR:
        source = _tensor(numpy_helper.to_array(value))
    elif attribute.type in (AttributeProto.FLOAT, AttributeProto.FLOATS):
        source = re.sub("nan|inf", r"np.\g<0>", repr(value))
    else:
        source = repr(value)
    kind = ["attr_type=onnx.AttributeProto.INTS"] if value == [] else []
    return call_source("helper.make_attribute", [repr(attribute.name), source, *kind])


def _text(model: ModelProto) -> str:
    """Empty unless it reads back as the same model, and can stand between triple quotes."""
    try:
        header, _, graph = onnx.printer.to_text(model).partition("\n>\n")
        signature, _, body = graph.partition("\n")
        if len(signature) > WIDTH - 4:
            signature = "\n        ".join(_packed(re.split(r"(?<=, )|(?==> )", signature)))
        text = f"<{' '.join(header[1:].split())}>\n{signature}\n {body.rstrip()}"
        parsed = onnx.parser.parse_model(text)
    except (onnx.parser.ParseError, ValueError, RuntimeError, IndexError):
        return ""
    if not parsed.graph.node[0].domain:
        parsed.graph.node[0].ClearField("domain")
    is_plain = re.fullmatch(r"[ -\[\]-~\n]*", text) and '"""' not in text
    is_same = parsed.SerializeToString() == model.SerializeToString()
    return text if is_plain and is_same and text.count("\n") == signature.count("\n") + 3 else ""


def _packed(pieces: list[str]) -> list[str]:
    rows = [""]
    for piece in pieces:
        if piece.startswith("=>") or len(rows[-1] + piece) > WIDTH - 12:
            rows.append("")
        rows[-1] += piece
    return [row.rstrip() for row in rows]
