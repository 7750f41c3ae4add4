"""Targets in the user's Python code: a function, or a module with ONNX's backend API."""

import importlib
import traceback
import unittest
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Literal

from onnx import ModelProto

from ..core.case import Array, Case
from ..core.errors import SetupError
from ..core.layout import LayoutClaim, LayoutClaims
from ..core.outcomes import Misbehaviour, Refusal
from ..core.search_path import prefer_users_folders, search_path
from ..core.user_code import NAMED_PLUGINS, raised_at
from ..operators.record import Operator
from ..operators.registry import OPERATORS, load_plugins
from .base import TargetInfo
from .declared_inputs import named_inputs
from .device_faults import device_fault
from .prepared import ModelTarget, Prepared
from .views import strided_copy


def _import(name: str) -> Any:
    prefer_users_folders()
    try:
        return importlib.import_module(name)
    except Exception as error:
        cause = "".join(traceback.format_exception_only(error)).strip()
        raise SetupError(
            f"cannot import {name!r} from the working folder or the Python path: {cause}"
        ) from error


def listed_in(module: str) -> list[str] | None:
    """The names in a module's `OPERATORS`. None if it has no such list, or uses the name for other things."""
    listed = getattr(_import(module), "OPERATORS", None) if module else None
    if isinstance(listed, str):
        raise SetupError(f"OPERATORS in {module!r} should be a list of names, such as [{listed!r}]")
    if not isinstance(listed, Collection):
        return None
    names = [item.name if isinstance(item, Operator) else item for item in listed]
    return names if all(isinstance(name, str) for name in names) else None


def claims_in(module: str) -> dict[str, LayoutClaims]:
    """From a module's `STRIDED_INPUTS`."""
    said = getattr(_import(module), "STRIDED_INPUTS", False) if module else False
    if said is False:
        return {}
    load_plugins(list(NAMED_PLUGINS), search_path())
    where, claims = f"STRIDED_INPUTS in {module!r}", {}
    if said is not True and not isinstance(said, Mapping):
        raise SetupError(f"{where} should be True, or a dict from operators to True or to inputs' names")
    for op, inputs in (dict.fromkeys(OPERATORS, True) if said is True else said).items():
        if op not in OPERATORS:
            raise SetupError(f"{where} names {op!r}, which 'kernelproof ops' does not list")
        names, signatures = named_inputs(OPERATORS[op], inputs, where), OPERATORS[op].reference.signatures
        claims[op] = tuple(
            LayoutClaim(one.version, names.intersection(port.name for port in one.inputs))
            for one in signatures
            if names
        )
    return claims


def _is_refusal(error: Exception) -> bool:
    from_onnxruntime = type(error).__module__.startswith("onnxruntime.capi")
    return isinstance(error, ValueError) or from_onnxruntime


class _PythonTarget(ModelTarget):
    def feeds_for(self, case: Case) -> dict[str, Array]:
        """Copies, which the target may write to."""
        strides = {case.input_names[position]: own for position, own in case.strides.items()}
        return {
            name: strided_copy(array, strides[name]) if name in strides else array.copy()
            for name, array in super().feeds_for(case).items()
        }

    def meaning_of(self, error: Exception) -> Refusal | Misbehaviour:
        name, trace = type(error).__name__, "".join(traceback.format_exception(error, limit=-3))
        if isinstance(error, MemoryError):
            return Misbehaviour("exhausted memory", f"MemoryError: {error}", fatal=True)
        is_unsupported = isinstance(error, NotImplementedError | unittest.SkipTest)
        if not (is_unsupported or _is_refusal(error)):
            # The error may have left state behind, such as a poisoned CUDA context.
            is_fatal = "cuda" in trace.lower() or device_fault(trace) is not None
            return Misbehaviour(f"stray {name}", trace, fatal=is_fatal)
        place = raised_at(error).removeprefix(f"{Path.cwd()}/")
        kind: Literal["unsupported", "unspecified"] = "unsupported" if is_unsupported else "unspecified"
        cause = error.__cause__ or error.__context__
        fault = device_fault(str(error)) or device_fault(str(cause or ""))
        return fault or Refusal(kind, str(error) or name, f"{name} at {place}" if place else name)


class FunctionTarget(_PythonTarget):
    def __init__(self, argument: str) -> None:
        module, _, name = argument.partition(":")
        if not module or not name:
            raise SetupError(f"target 'python:{argument}' should have the form python:MODULE:FUNCTION")
        self._function: Any = getattr(_import(module), name, None)
        if not callable(self._function):
            raise SetupError(f"the module {module!r} has no function {name!r}")

    def info(self) -> TargetInfo:
        return TargetInfo("external", "wherever the function computes")

    def prepare(self, model: ModelProto) -> Prepared:
        return lambda inputs: self._function(model, inputs)


class BackendTarget(_PythonTarget):
    prepares_models = True

    def __init__(self, module: str, device: str) -> None:
        self._backend = _import(module)
        if not callable(getattr(self._backend, "prepare", None)):
            raise SetupError(f"the module {module!r} has no function 'prepare', so it is not an ONNX backend")
        supports = getattr(self._backend, "supports_device", lambda name: name == "CPU")
        wanted = {"auto": ["CUDA", "CPU"], "cuda": ["CUDA"], "host": ["CPU", "CUDA"]}[device]
        self._device = next(filter(supports, wanted), "")
        if not self._device:
            raise SetupError(f"the backend {module!r} does not support the device {' or '.join(wanted)}")

    def info(self) -> TargetInfo:
        return TargetInfo(self._device.lower(), f"the backend's {self._device} device")

    def prepare(self, model: ModelProto) -> Prepared:
        is_compatible = getattr(self._backend, "is_compatible", None)
        if is_compatible and not is_compatible(model, self._device):
            raise NotImplementedError("is_compatible is false")
        prepared = self._backend.prepare(model, self._device)
        return lambda inputs: prepared.run(list(inputs.values()))
