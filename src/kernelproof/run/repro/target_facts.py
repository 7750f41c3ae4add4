"""What a script has to know in order to reach the target, and to read its errors."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from importlib.machinery import PathFinder
from itertools import pairwise
from pathlib import Path

from ...core.case import Call
from ...core.dtypes import STRING, value_bits
from ...targets.device_faults import device_fault
from ...targets.ort_plugin_argument import names_a_library
from ...targets.spec import TargetSpec
from .literals import needs_ml_dtypes

KINDS = ("ort", "ort-plugin", "backend", "python", "exec")
_LONGEST_PHRASE = 5


def target_facts(target: TargetSpec, device: str, calls: Sequence[Call]) -> dict[str, object]:
    """For the template of the target's kind. `device` is as the target names it."""
    if target.kind in ("ort", "ort-plugin"):
        dtypes = {tensor.dtype for call in calls for tensor in call.tensors}
        provider = target.argument.lower().removesuffix("executionprovider") or "cpu"
        return {
            **({"provider": provider} if target.kind == "ort" else _plugin_facts(target.argument, device)),
            "on_gpu": device != "cpu",
            "has_strings": STRING in dtypes,
            "has_raw_types": any(needs_ml_dtypes(dtype) or dtype.kind == "c" for dtype in dtypes),
            "has_packed_types": any(needs_ml_dtypes(dtype) and value_bits(dtype) < 8 for dtype in dtypes),
        }
    if target.kind == "exec":
        words = shlex.split(target.argument)
        return {"command": words, "needed_file": _needed_file(words), "started_in": str(Path.cwd())}
    module, _, function = target.argument.partition(":")
    asked = "CUDA" if device == "host" else device.upper() or "CPU"
    return {"module": module, "function": function, "folders": _folders(module), "device": asked}


def _plugin_facts(argument: str, device: str) -> dict[str, object]:
    is_library = names_a_library(argument)
    return {
        "library": str(Path(argument).expanduser()) if is_library else "",
        "started_in": str(Path.cwd()),
        "module": argument,
        "folders": [] if is_library else _folders(argument),
        "needs_gpu": device in ("cuda", "host"),
        "on_host": device == "host",
        "hardware": device.upper(),
    }


def device_fault_pattern(message: str, device: str) -> str:
    """The words by which the run told a device's fault from a refusal. Empty if there can be none."""
    phrases = [] if device in ("", "cpu", "external") else ["CUDA failure"]
    if device == "host":  # The run had the host device's word for it, and the script has only the target's.
        phrases += ["CUDA_ERROR_(?:ILLEGAL|MISALIGNED|LAUNCH_FAILED|ASSERT)", "illegal memory access"]
    words = re.findall(r"[\w-]+", message[:4000])
    for length in range(1, _LONGEST_PHRASE + 1):
        for phrase in (" ".join(words[at : at + length]) for at in range(len(words))):
            if phrase in message and not any(known in phrase for known in phrases) and device_fault(phrase):
                phrases.append(phrase)
    return "|".join(phrases)


def _needed_file(words: Sequence[str]) -> str:
    """The program if it is given by its path, or else the script that it runs."""
    if "/" in words[0] and not Path(words[0]).is_absolute():
        return words[0]
    for before, word in pairwise(words):
        stem = word.replace(".", "/")
        for name in (f"{stem}.py", f"{stem}/__main__.py") if before == "-m" else (word,):
            if os.path.isfile(name):  # noqa: PTH113  # Path raises for a word that is too long to be a name.
                return name
    return ""


def _folders(module: str) -> list[str]:
    return [str(Path.cwd()), *_added_folders(module)]


def _added_folders(module: str) -> list[str]:
    """A folder of the project that holds the module, such as one that pytest's `pythonpath` adds."""
    inside = [entry for entry in sys.path if Path.cwd() in Path(entry).absolute().parents]
    own = [entry for entry in inside if not Path(entry).is_relative_to(sys.prefix)]
    holding = (entry for entry in own if PathFinder.find_spec(module.partition(".")[0], [entry]))
    return [str(Path(entry).absolute()) for entry in holding][:1]
