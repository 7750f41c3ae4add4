"""Trials as numbers, strings, lists and tables, for files that people read and keep."""

import base64
import math
import zlib
from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import Any, get_args

import numpy as np

from .case import Array, Attribute, Case, Flaw, Placement, changed_fields
from .dtypes import BY_NAME, STRING, dtype_name, is_float
from .layout import Layout
from .trial import Check, Trial

_MOST_LISTED = 256
_MOST_BYTES = 1 << 31
_MOST_APART = 1 << 16
"""The largest step or gap of a layout."""
_OPTIONAL_KEYS = ("attributes", "placement", "outputs")


def check_keys(table: object, required: Collection[str], optional: Collection[str]) -> dict[str, Any]:
    """Raises `ValueError` naming the first key that is unknown or missing."""
    if not isinstance(table, dict):
        raise ValueError(f"expected a table, not {table!r}")
    for key in table:
        if key not in required and key not in optional:
            raise ValueError(f"unknown key {key!r}: expected one of {', '.join([*required, *optional])}")
    for key in required:
        if key not in table:
            raise ValueError(f"the key {key!r} is missing")
    return table


def tensor_literal(array: Array) -> dict[str, Any]:
    """Values where they give the same bits back, and compressed bytes otherwise."""
    table = {"dtype": dtype_name(array.dtype), "shape": list(array.shape)}
    if array.dtype == STRING:
        return table | {"values": array.ravel().tolist()}
    if array.size <= _MOST_LISTED and array.dtype.kind != "c":
        with np.errstate(invalid="ignore"):
            values = array.ravel().astype(np.float64 if is_float(array.dtype) else array.dtype).tolist()
        fits_toml = all(isinstance(value, float) or value < 2**63 for value in values)
        survives = np.array(values, array.dtype).tobytes() == array.tobytes()
        if fits_toml and survives and all(value == value for value in values):
            return table | {"values": values}
    return table | {"zlib_base64": base64.b64encode(zlib.compress(array.tobytes())).decode()}


def tensor_from(table: object) -> Array:
    fields = check_keys(table, ["dtype", "shape"], ["values", "zlib_base64"])
    dtype = BY_NAME.get(str(fields["dtype"]))
    if dtype is None:
        raise ValueError(f"unknown 'dtype' {fields['dtype']!r}")
    try:
        if "zlib_base64" in fields:
            size = min(math.prod(fields["shape"]) * dtype.itemsize, _MOST_BYTES)
            raw = zlib.decompressobj().decompress(base64.b64decode(fields["zlib_base64"]), size + 1)
            return np.frombuffer(raw, dtype).reshape(fields["shape"])
        return np.array(fields.get("values", []), dtype).reshape(fields["shape"])
    except (ValueError, TypeError, OverflowError, zlib.error) as error:
        raise ValueError(f"the 'values' do not fit the 'dtype' and 'shape': {error}") from error


def placement_literal(placement: Placement) -> dict[str, Any]:
    return {name: _nested(value, list) for name, value in changed_fields(placement).items()}


def _nested(value: object, kind: type) -> Any:
    if isinstance(value, Layout):
        return {name: _nested(item, kind) for name, item in asdict(value).items()}
    if isinstance(value, dict):
        return Layout(**{name: _nested(item, kind) for name, item in value.items()})
    return kind(_nested(item, kind) for item in value) if isinstance(value, list | tuple) else value


def _are_counts(value: object, depth: int, least: int = 0) -> bool:
    """Whether it is whole numbers in so many levels of lists."""
    if depth:
        return isinstance(value, list) and all(_are_counts(item, depth - 1, least) for item in value)
    return isinstance(value, int) and value >= least


def _is_layout(table: object) -> bool:
    fields = check_keys(table, ["input", "order", "steps", "gaps"], [])
    order, steps, gaps = fields["order"], fields["steps"], fields["gaps"]
    return (
        _are_counts(fields["input"], 0)
        and _are_counts(order, 1)
        and _are_counts(steps, 1, least=-_MOST_APART)
        and _are_counts(gaps, 1)
        and sorted(order) == list(range(len(steps)))
        and len(gaps) == len(steps)
        and max([0, *steps, *gaps]) <= _MOST_APART
    )


def placement_from(table: object) -> Placement:
    fields = check_keys(table, [], asdict(Placement()))
    for name, value in fields.items():
        if name == "flaw":
            valid = value in get_args(Flaw)
        elif name == "layouts":
            valid = isinstance(value, list) and all(map(_is_layout, value))
            valid = valid and len({one["input"] for one in value}) == len(value)
        elif name == "tiles":
            valid = _are_counts(value, 2, least=1)
        else:
            valid = _are_counts(value, name.endswith("_inputs"))
        if not valid:
            raise ValueError(f"the placement's {name!r} cannot be {value!r}")
    return Placement(**{name: _nested(value, tuple) for name, value in fields.items()})


def case_literal(case: Case) -> dict[str, Any]:
    attributes = {
        name: tensor_literal(value) if isinstance(value, np.ndarray) else value
        for name, value in case.attributes.items()
    }
    optional: dict[str, Any] = {"attributes": attributes, "placement": placement_literal(case.placement)}
    optional |= {"outputs": list(case.outputs)} if changed_fields(case, "outputs") else {}
    inputs = [{} if array is None else tensor_literal(array) for array in case.inputs]
    return {"opset": case.opset, **{key: table for key, table in optional.items() if table}, "inputs": inputs}


def case_from(op: str, table: object, domain: str = "") -> Case:
    fields = check_keys(table, ["opset", "inputs"], _OPTIONAL_KEYS)
    for key, kind in (("opset", int), ("inputs", list), ("attributes", dict), ("outputs", list)):
        if not isinstance(fields.get(key, kind()), kind):
            raise ValueError(f"{key!r} cannot be {fields[key]!r}")
    attributes: dict[str, Attribute] = {
        name: tensor_from(value) if isinstance(value, Mapping) else value
        for name, value in fields.get("attributes", {}).items()
    }
    inputs = tuple(tensor_from(item) if item else None for item in fields["inputs"])
    outputs = tuple(fields.get("outputs", [True]))
    if not all(isinstance(wanted, bool) for wanted in outputs):
        raise ValueError(f"'outputs' should have true or false for each output, not {list(outputs)}")
    placement = placement_from(fields.get("placement", {}))
    return Case(op, fields["opset"], attributes, inputs, placement, outputs, domain)


def then_literal(trial: Trial) -> dict[str, Any]:
    """Each case once. In `order`, 0 is the trial's own case, and the others count from 1."""
    cases = {case.id: case for case in (trial.case, *trial.then)}
    numbers = {name: number for number, name in enumerate(cases)}
    others = [{"op": c.op, "domain": c.domain, **case_literal(c)} for c in list(cases.values())[1:]]
    return (
        {"then": {"order": [numbers[case.id] for case in trial.then], "cases": others}} if trial.then else {}
    )


def then_from(own: Case, table: object) -> tuple[Case, ...]:
    if table is None:
        return ()
    fields, cases = check_keys(table, ["order"], ["cases"]), [own]
    if not isinstance(others := fields.get("cases", []), list):
        raise ValueError(f"'cases' cannot be {others!r}")
    for other in others:
        named = dict(check_keys(other, ["op"], ["domain", "opset", "inputs", *_OPTIONAL_KEYS]))
        op, domain = str(named.pop("op")), str(named.pop("domain", ""))
        cases.append(case_from(op, named, domain))
    if not _are_counts(fields["order"], 1) or max(fields["order"], default=0) >= len(cases):
        raise ValueError(f"'order' should be a list of numbers from 0 to {len(others)}")
    return tuple(cases[number] for number in fields["order"])


def trial_literal(trial: Trial) -> dict[str, Any]:
    table = case_literal(trial.case)
    if trial.parent is not None:
        table |= {"defect": trial.defect, "valid_parent": case_literal(trial.parent)}
    return table | then_literal(trial)


def trial_from(op: str, check: Check, table: object, domain: str = "") -> Trial:
    known = ["opset", "inputs", *_OPTIONAL_KEYS, "defect", "valid_parent", "then"]
    fields = dict(check_keys(table, [], known))
    defect, then = str(fields.pop("defect", "")), fields.pop("then", None)
    parent = case_from(op, fields.pop("valid_parent"), domain) if "valid_parent" in fields else None
    case = case_from(op, fields, domain)
    return Trial(check, case, parent, defect, then_from(case, then))
