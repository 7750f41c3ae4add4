"""Targets in the user's Python code: a function, or a module with ONNX's backend API."""

import importlib
import sys
import traceback
import unittest
from abc import abstractmethod
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal

import numpy as np
from onnx import ModelProto

from ..core.case import Array, Call
from ..core.dtypes import STRING
from ..core.errors import SetupError
from ..core.onnx_form import feeds, to_model
from ..core.outcomes import Misbehaviour, Outcome, Output, Refusal
from ..core.user_code import raised_at
from ..operators.record import Operator
from .base import Target, TargetInfo


def _import(name: str) -> Any:
    sys.path.insert(0, str(Path.cwd()))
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


def _is_refusal(error: Exception) -> bool:
    from_onnxruntime = type(error).__module__.startswith("onnxruntime.capi")
    return isinstance(error, ValueError) or from_onnxruntime


def _refusal(kind: Literal["unsupported", "unspecified"], error: Exception) -> Refusal:
    name, place = type(error).__name__, raised_at(error).removeprefix(f"{Path.cwd()}/")
    return Refusal(kind, str(error) or name, f"{name} at {place}" if place else name)


class _PythonTarget(Target):
    @abstractmethod
    def compute(self, model: ModelProto, inputs: dict[str, Array]) -> Any: ...

    def run(self, call: Call) -> Outcome:
        model = to_model(call)
        try:
            outputs = self.compute(model, {name: array.copy() for name, array in feeds(call.case).items()})
        except (NotImplementedError, unittest.SkipTest) as error:
            return _refusal("unsupported", error)
        except MemoryError as error:
            return Misbehaviour("exhausted memory", f"MemoryError: {error}", fatal=True)
        except Exception as error:
            if _is_refusal(error):
                return _refusal("unspecified", error)
            # The error may have left state behind, such as a poisoned CUDA context.
            trace = "".join(traceback.format_exception(error, limit=-3))
            return Misbehaviour(f"stray {type(error).__name__}", trace, fatal="cuda" in trace.lower())
        count = len(call.outputs)
        is_list = isinstance(outputs, list | tuple) and len(outputs) == count
        if not is_list or not all(isinstance(output, np.ndarray | np.generic) for output in outputs):
            due = "one NumPy array" if count == 1 else f"{count} NumPy arrays"
            return Misbehaviour("wrong kind of answer", f"expected a list of {due}, got {outputs!r:.200}")
        arrays = map(np.asarray, outputs)
        return Output(tuple(array.astype(STRING) if array.dtype.kind == "U" else array for array in arrays))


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

    def compute(self, model: ModelProto, inputs: dict[str, Array]) -> Any:
        return self._function(model, inputs)


class BackendTarget(_PythonTarget):
    def __init__(self, module: str, device: str) -> None:
        self._backend = _import(module)
        if not callable(getattr(self._backend, "prepare", None)):
            raise SetupError(f"the module {module!r} has no function 'prepare', so it is not an ONNX backend")
        supports = getattr(self._backend, "supports_device", lambda name: name == "CPU")
        wanted = {"auto": ["CUDA", "CPU"], "cuda": ["CUDA"], "host": ["CPU"]}[device]
        self._device = next(filter(supports, wanted), "")
        if not self._device:
            raise SetupError(f"the backend {module!r} does not support the device {' or '.join(wanted)}")

    def info(self) -> TargetInfo:
        return TargetInfo(self._device.lower(), f"the backend's {self._device} device")

    def compute(self, model: ModelProto, inputs: dict[str, Array]) -> Any:
        is_compatible = getattr(self._backend, "is_compatible", None)
        if is_compatible and not is_compatible(model, self._device):
            raise NotImplementedError("is_compatible is false")
        return self._backend.prepare(model, self._device).run(list(inputs.values()))
