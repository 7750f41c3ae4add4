"""The settings as options, defined once for the command line and for pytest."""

import argparse
import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..core.errors import SetupError
from ..core.shard import Shard
from ..targets.spec import TargetSpec
from .settings import CHECK_NAMES, DEVICES, PROFILE_NAMES, Settings

MOST_JOBS = 256


def positive(kind: type[int] | type[float], most: float = math.inf) -> Callable[[str], float]:
    def number(text: str) -> float:
        value = kind(text)
        if not 0 < value <= most:
            limit = f" and at most {most:,}" if most < math.inf else ""
            raise argparse.ArgumentTypeError(f"expected a number above 0{limit}, not {text}")
        return value

    return number


def shard(text: str) -> Shard:
    found = re.fullmatch(r"([0-9]+)/([0-9]+)", text)
    if not (found and 1 <= int(found[1]) <= int(found[2])):
        raise argparse.ArgumentTypeError(f"expected I/N with I from 1 to N, such as 1/4, not {text}")
    return Shard(int(found[1]), int(found[2]))


OPTIONS: dict[str, dict[str, Any]] = {
    "target": {
        "metavar": "T",
        "help": "builtin (the default), cuda:PATH, kernels:DIR, upstream:DIR, ort[:PROVIDER], "
        "ort-plugin:LIBRARY|MODULE, backend:MODULE, python:MODULE:FUNCTION or exec:COMMAND",
    },
    "device": {
        "choices": DEVICES,
        "help": "where CUDA kernels run (default: cuda if there is a GPU, else host)",
    },
    "op": {"action": "append", "metavar": "NAME", "help": "an operator, a family or all; may be repeated"},
    "check": {"action": "append", "choices": CHECK_NAMES, "help": "only this check; may be repeated"},
    "plugin": {
        "action": "append",
        "metavar": "MODULE",
        "help": "a module that defines more operators; may be repeated",
    },
    "profile": {"choices": PROFILE_NAMES, "help": "how many cases (default: ci)"},
    "seed": {"type": int, "metavar": "N", "help": "decides the cases (default: 0)"},
    "jobs": {
        "type": positive(int, MOST_JOBS),
        "metavar": "N",
        "help": "parallel jobs (default: the cores, up to 8)",
    },
    "shard": {
        "type": shard,
        "metavar": "I/N",
        "help": "run part I of N, counted from 1; 'kernelproof merge' puts the parts together",
    },
    "known": {
        "type": Path,
        "metavar": "FILE",
        "help": "a TOML file of known faults and accepted regressions",
    },
    "write-known": {"type": Path, "metavar": "FILE", "help": "add this run's faults to a known-faults file"},
    "strict": {
        "action": "store_true",
        "help": "fail what would be disputed and, in the gate, a changed file that was not judged",
    },
    "sanitize": {
        "action": "store_true",
        "help": "run under ASan and UBSan, or on a GPU under compute-sanitizer",
    },
    "constants": {"action": "store_true", "help": "give the inputs that decide a shape as initializers"},
    "min-passed": {
        "type": positive(float, 100),
        "metavar": "PERCENT",
        "help": "fail if a smaller share of an operator's valid cases passed",
    },
    "timeout": {"type": positive(float), "metavar": "SECONDS", "help": "for one small case (default: 10)"},
    "out": {"type": Path, "metavar": "DIR", "help": "the folder for results, reports and failures"},
    "model": {"action": "append", "type": Path, "metavar": "MODEL.onnx", "help": "check this model's nodes"},
}


def settings_from(values: Mapping[str, Any]) -> Settings:
    """`values` has the options' names with underscores. None stands for the default."""
    given = {name: values.get(name) for name in (option.replace("-", "_") for option in OPTIONS)}
    for repeated in ("op", "check", "plugin", "model"):
        given[f"{repeated}s"] = tuple(given.pop(repeated) or ())
    if given["target"] is not None:
        given["target"] = TargetSpec.parse(given["target"])
        if given["target"].kind == "git":
            raise SetupError(
                "git:REF stands for an earlier state of --target, so it goes with --base or --against"
            )
    if given["shard"] and given["write_known"]:
        raise SetupError(
            "--write-known does not go with --shard, since all shards have to read the same known faults: "
            "record them in one run, and give each shard that file with --known"
        )
    return Settings(**{name: value for name, value in given.items() if value is not None})
