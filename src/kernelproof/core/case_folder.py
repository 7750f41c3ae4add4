"""Cases on disk, in ONNX's test-data layout. `case.json` holds what that layout has no place for."""

import json
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import onnx
from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError
from onnx import TensorProto, numpy_helper

from .case import Array, Call, Case
from .dtypes import CODES
from .errors import SetupError
from .format_version import require_format
from .literal import placement_from, placement_literal, then_from, then_literal
from .onnx_form import domain_of, feeds, from_node, onnx_opset, to_model
from .trial import CHECKS, Trial

CASE_FORMAT_VERSION = 1
DATA = "test_data_set_0"
NOTES = "case.json"
PARENT = "valid_parent"
MOST_PROTOBUF_BYTES = (1 << 31) - 1024
_ORT_FORMAT = "onnxruntime's own ORT format, not ONNX: give the .onnx model that it was made from"
_TEXT_SUFFIXES = "A model in text needs the suffix .onnxtxt, .textproto or .json"
_TEXT_ERRORS = (
    text_format.ParseError,
    json_format.ParseError,
    onnx.parser.ParseError,
    ValueError,
    IndexError,
)


def write_tensor(path: Path, array: Array, name: str) -> None:
    if array.nbytes < MOST_PROTOBUF_BYTES:
        tensor = numpy_helper.from_array(array, name)
    else:
        tensor = TensorProto(
            name=name, data_type=CODES[array.dtype], dims=array.shape, data_location=TensorProto.EXTERNAL
        )
        tensor.external_data.add(key="location", value=f"{path.stem}.bin")
        array.tofile(path.with_suffix(".bin"))
    path.write_bytes(tensor.SerializeToString())


def read_tensor(path: Path) -> Array:
    try:
        return numpy_helper.to_array(onnx.load_tensor(path, format="protobuf"), str(path.parent))
    except (OSError, DecodeError, ValueError, TypeError, KeyError) as error:
        raise SetupError(f"{path} is not a readable ONNX tensor: {error}") from error


def read_model(path: Path) -> onnx.ModelProto:
    """The model, without any weights that it keeps in other files. Its suffix says if it is text."""
    form = onnx.serialization.registry.get_format_from_file_extension(path.suffix.lower()) or "protobuf"
    try:
        model = _binary_model(path) if form == "protobuf" else _text_model(path, form)
    except OSError as error:
        raise SetupError(f"cannot read {path}: {error.strerror}") from error
    if not model.HasField("graph") or not model.opset_import:
        raise SetupError(f"{path} is damaged, or is not an ONNX model: it has no graph or no opset")
    return model


def _binary_model(path: Path) -> onnx.ModelProto:
    content = path.read_bytes()
    if content[4:8] == b"ORTM":
        raise SetupError(f"{path} is in {_ORT_FORMAT}")
    try:
        return onnx.load_model_from_string(content)
    except DecodeError as error:
        hint = f"An .ort file is in {_ORT_FORMAT}" if path.suffix == ".ort" else _TEXT_SUFFIXES
        raise SetupError(f"{path} is damaged, or is not an ONNX model: {error}. {hint}") from error


def _text_model(path: Path, form: str) -> onnx.ModelProto:
    try:
        # onnx warns at each use that one of the formats is experimental.
        with warnings.catch_warnings(action="ignore"):
            return onnx.load_model_from_string(path.read_text(encoding="utf-8-sig"), form)
    except UnicodeDecodeError as error:
        raise SetupError(f"{path} is not UTF-8 text, as a {path.suffix} model must be: {error}") from error
    except _TEXT_ERRORS as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error, onnx.parser.ParseError) else error
        raise SetupError(f"{path} is damaged, or is not an ONNX model in {form} form: {cause}") from error


def write_call(folder: Path, call: Call, outputs: Mapping[str, Array] | None = None) -> None:
    (folder / DATA).mkdir(parents=True, exist_ok=True)
    (folder / "model.onnx").write_bytes(to_model(call).SerializeToString())
    for index, (name, array) in enumerate(feeds(call.case).items()):
        write_tensor(folder / DATA / f"input_{index}.pb", array, name)
    for name, array in (outputs or {}).items():
        write_tensor(folder / DATA / f"{name}.pb", array, name)


def write_notes(folder: Path, trial: Trial, **more: object) -> None:
    notes = {
        "format_version": CASE_FORMAT_VERSION,
        "op": trial.case.op,
        "check": trial.check,
        "defect": trial.defect,
        "placement": placement_literal(trial.case.placement),
        **then_literal(trial),
    }
    (folder / NOTES).write_text(json.dumps(notes | more, indent=1) + "\n")


def read_trials(folder: Path) -> list[Trial]:
    """One trial for each data set of the folder."""
    cases = list(_read_cases(folder))
    if not (folder / NOTES).exists():
        return [Trial("agreement", case) for case in cases]
    notes = _read_notes(folder / NOTES)
    parent = read_trials(folder / PARENT)[0].case if (folder / PARENT).exists() else None
    defect = str(notes.get("defect", ""))
    try:
        cases = [replace(case, placement=placement_from(notes.get("placement", {}))) for case in cases]
        return [Trial(notes["check"], c, parent, defect, then_from(c, notes.get("then"))) for c in cases]
    except ValueError as error:
        raise SetupError(f"{folder / NOTES}: {error}") from error


def _read_notes(path: Path) -> dict[str, Any]:
    try:
        notes = json.loads(path.read_bytes())
    except ValueError as error:
        raise SetupError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(notes, dict) or notes.get("check") not in CHECKS:
        raise SetupError(f"{path}: 'check' should be one of {', '.join(CHECKS)}")
    require_format(path, notes.get("format_version"), CASE_FORMAT_VERSION)
    return notes


def _read_cases(folder: Path) -> Iterator[Case]:
    model = read_model(folder / "model.onnx")
    graph = model.graph
    if len(graph.node) != 1:
        raise SetupError(f"{folder / 'model.onnx'} should hold one node, and has {len(graph.node)}")
    constants = {tensor.name: numpy_helper.to_array(tensor, str(folder)) for tensor in graph.initializer}
    fed = [value.name for value in graph.input if value.name not in constants]
    data_sets = sorted(folder.glob("test_data_set_*"))
    if fed and not data_sets:
        raise SetupError(f"{folder} has no {DATA} folder")
    for data in data_sets or [folder]:
        values = {name: read_tensor(data / f"input_{index}.pb") for index, name in enumerate(fed)}
        yield from_node(graph.node[0], onnx_opset(model, domain_of(graph.node[0])), constants | values)
