"""Puts a script together from the templates."""

import ast
import math
import re
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ...core.case import Call
from ...core.case_files import REPRO_OPENING
from ...core.case_folder import MOST_PROTOBUF_BYTES
from ...core.dtypes import CODES
from ...core.results import Fault
from ...operators.solving import objection_to
from ...targets.prepared import POISONS, SECOND_REPLAY
from ...targets.views import GAP_POISON
from ..limits import memory_limit, time_limit
from ..settings import Settings
from .comparison import Comparisons
from .literals import call_source, docstring_text
from .model_source import inputs_source, model_source
from .plan import ScriptPlan, plan_for
from .target_facts import KINDS, device_fault_pattern, target_facts

_MODULES = (
    *("atexit", "base64", "contextlib", "ctypes", "faulthandler", "importlib", "mmap", "os", "re", "shutil"),
    *("signal", "subprocess", "sys", "tempfile", "time", "unittest", "zlib"),
)
_STANDARD = {name: f"import {name}" for name in _MODULES} | {"Path": "from pathlib import Path"}
_PACKAGES = {
    "ml_dtypes": "import ml_dtypes",
    "np": "import numpy as np",
    "onnx": "import onnx",
    "onnxruntime": "import onnxruntime",
    "helper": "from onnx import helper",
    "numpy_helper": "from onnx import numpy_helper",
    "errors": "from onnxruntime.capi import onnxruntime_pybind11_state as errors",
}
_ON_HOST = (
    "This was found with no GPU, on kernelproof's host device. To run it there, which also shows the stray "
    "accesses that a GPU lets pass: kernelproof run {}-- python repro.py"
)
_ROUNDS = 4
"""Of a sequence. Whether damage shows may rest on the heap's layout, which differs from the run's."""
_LONGEST_CYCLE = 8


def _literal(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    source = repr(value)
    return f'"{source[1:-1]}"' if source.startswith("'") and '"' not in source else source


_templates = Environment(
    loader=PackageLoader(__package__),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_templates.filters["literal"] = _literal


def script_for(fault: Fault, settings: Settings, device: str, folder: Path) -> str:
    """Empty for a kind of target that has none.

    `device` is as the target names it, and `folder` holds the saved case.
    """
    kind = settings.target.kind
    if kind not in KINDS:
        return ""
    plan = plan_for(fault, settings)
    calls = list({id(call): call for call in (plan.call, *plan.others)}.values())
    largest = max(math.prod(one.shape) * one.dtype.itemsize for call in calls for one in call.tensors)
    if kind == "exec" and largest >= MOST_PROTOBUF_BYTES:
        raise ValueError("a tensor is too large for a protobuf")
    comparisons = Comparisons(fault, settings.strict, plan.takes_other_readings)
    checks = [comparisons.source(solved) for solved in plan.judged]
    data = _data(plan, calls, folder)
    body = _templates.get_template("body.py.j2").render(
        **target_facts(settings.target, device, calls),
        kind=kind,
        plan=plan,
        data=data,
        loads="load" in _names_in(data),
        gap_poison=hex(GAP_POISON) if "strided" in _names_in(data) else "",
        checks=checks,
        comparers=comparisons.comparers,
        reuses=any(call.later for call in calls),
        device_fault=device_fault_pattern(fault.message, device),
        unlisted_operator=fault.op if fault.message.startswith("the target lacks the operator") else "",
        exit_is_fault=plan.flow == "sequence"
        or (fault.symptom.startswith("crash") and "killed by" not in fault.message),
        seconds=math.ceil(max(time_limit(call, settings.timeout, ours=False) for call in calls)),
        memory_mib=max(map(memory_limit, calls)) >> 20,
        rounds=_ROUNDS,
        poison=hex(POISONS[fault.message.startswith(SECOND_REPLAY)]),
    )
    names = _names_in(body) | {"sys"}
    quiets_ort = kind in ("ort", "ort-plugin") or "onnxruntime" in settings.target.argument
    head = _templates.get_template("head.py.j2").render(
        opening=REPRO_OPENING,
        paragraphs=map(docstring_text, _description(fault, plan, device, settings.sanitize)),
        standard=[line for name, line in _STANDARD.items() if name in names or (name == "os" and quiets_ort)],
        packages=[line for name, line in _PACKAGES.items() if name in names],
        quiets_ort=quiets_ort,
    )
    return _spaced(f"{head}\n{body}")


def _description(fault: Fault, plan: ScriptPlan, device: str, sanitize: bool) -> list[str]:
    case = plan.call.case
    paragraphs = [f"{case.op} (opset {case.opset}): {fault.symptom}. {fault.diagnosis}"]
    if plan.flow == "invalid" and (objection := objection_to(case)):
        paragraphs.append(f"The input is invalid: {objection}")
    if device == "host":
        paragraphs.append(_ON_HOST.format("--sanitize " * sanitize))
    return paragraphs


def _data(plan: ScriptPlan, calls: Sequence[Call], folder: Path) -> str:
    """The models and their inputs, under the names that the flow's template uses."""

    def defined(call: Call, form: str) -> str:
        model, inputs, later = map(form.format, ("model", "inputs", "later_inputs"))
        lines = [model_source(model, call), f"{inputs} = {inputs_source(call.case, folder)}"]
        if call.later:
            sources = [
                inputs if case.id == call.case.id else inputs_source(case, folder) for case in call.later
            ]
            lines.append(f"{later} = {call_source('', sources, '[]')}")
        return "\n".join(lines)

    if plan.flow not in ("broken", "sequence"):
        first = [defined(call, "invalid_{}") for call in plan.others]
        return "\n\n".join([*first, defined(plan.call, "{}"), *_capture_data(plan, folder)])
    blocks, names = [], {}
    for number, call in enumerate(calls):
        end = f"_{number + 1}" if number else ""
        blocks.append(defined(call, "{}" + end))
        names[id(call)] = f"(model{end}, inputs{end}{f', *later_inputs{end}' * bool(call.later)})"
    others = [names[id(call)] for call in plan.others]
    if plan.flow == "broken":
        return "\n\n".join([*blocks, f"ordinary_cases = {call_source('', others, '[]')}"])
    first_cycle, *cycles = _cycles([names[id(plan.call)], *others])
    return "\n\n".join([*blocks, "\nsequence += ".join([f"sequence = {first_cycle}", *cycles])])


def _capture_data(plan: ScriptPlan, folder: Path) -> list[str]:
    if plan.captured_on is None:
        return []
    forms = [f"({spec.shape}, {CODES[spec.dtype]})" for spec in plan.call.outputs]
    return [
        f"inputs_at_capture = {inputs_source(plan.captured_on, folder)}\n"
        f"output_shapes_and_types = {call_source('', forms, '[]')}"
    ]


def _cycles(items: Sequence[str]) -> list[str]:
    """Expressions for lists that add up to `items`, with each repeat written once."""

    def repeats(start: int, length: int) -> int:
        count, cycle = 1, items[start : start + length]
        while items[start + count * length : start + (count + 1) * length] == cycle:
            count += 1
        return count

    found, at = [], 0
    while at < len(items):
        counts = {length: repeats(at, length) for length in range(1, _LONGEST_CYCLE + 1)}
        length = max(counts, key=lambda length: length * counts[length] * (counts[length] > 1))
        cycle = call_source("", items[at : at + length], "[]")
        found.append(f"{cycle} * {counts[length]}" if counts[length] > 1 else cycle)
        at += length * counts[length]
    return found


def _names_in(source: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}


def _spaced(source: str) -> str:
    """Two blank lines round each function, and one elsewhere."""
    source = re.sub(r"\n{3,}", "\n\n", source)
    source = re.sub(r"\n+(def .*(?:\n+ .*)+)\n+", r"\n\n\n\1\n\n\n", source)
    return re.sub(r"(?m)^(def .*(?:\n+ .*)+)\n+", r"\1\n\n\n", source).rstrip() + "\n"
