"""Finding the crate's files, and pairing each with its launch rules."""

import itertools
import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import SetupError
from ...core.user_code import load_users_module
from ...devices import Program
from .launch import POINTER, Launch, NodeCall
from .rust import read_rust

STEMS = {
    "ConstantOfShape": "constant_of_shape",
    "Pad": "pad",
    "OneHot": "onehot",
    "HannWindow": "window",
    "HammingWindow": "window",
    "BlackmanWindow": "window",
    "GridSample": "grid_sample",
}
_PLACES = (".", "src/kernels", "kernels", "crates/onnx-runtime-ep-cuda/src/kernels")
_OVERRIDES = "kernelproof"
_serial = itertools.count()


@dataclass(frozen=True)
class CrateFile:
    program: Program
    rules_path: str
    entries: dict[str, tuple[Any, ...]]
    plan: Callable[[NodeCall], Launch]


def kernels_folder(folder: Path) -> Path:
    """The folder of the `.rs` files, given that or one above it."""
    if not folder.is_dir():
        raise SetupError(f"{folder} is not a folder: name the crate's root or its src/kernels")
    found = max((folder / place for place in _PLACES), key=lambda place: len(present_stems(place)))
    if not present_stems(found):
        names = ", ".join(f"{stem}.rs" for stem in dict.fromkeys(STEMS.values()))
        raise SetupError(f"neither {folder} nor its src/kernels holds any of {names}")
    return found


def present_stems(folder: Path) -> list[str]:
    return [stem for stem in dict.fromkeys(STEMS.values()) if (folder / f"{stem}.rs").exists()]


def rules_folders(folder: Path) -> list[Path]:
    """Where a crate may keep launch rules of its own, given the folder of its `.rs` files."""
    folder = folder.resolve()
    homes = [folder, folder.parents[1]] if folder.parts[-2:] == ("src", "kernels") else [folder]
    return [home / _OVERRIDES for home in homes]


def rules_file(folder: Path, stem: str) -> Path | None:
    return next(filter(Path.exists, (home / f"{stem}.py" for home in rules_folders(folder))), None)


def load_file(folder: Path, stem: str) -> CrateFile:
    name = f"{stem}.rs"
    source = read_rust(folder / name).source.placed
    rules, rules_path = _load_rules(folder, stem)
    entries = getattr(rules, "ENTRIES", None)
    if not (entries and isinstance(entries, dict) and callable(getattr(rules, "plan", None))):
        raise SetupError(f"{rules_path} must define ENTRIES, a dict of signatures, and plan(call)")
    # The compiler checks the signatures, so typedefs and macros are understood, on either device.
    checks = [Path(__file__).with_name("signature.cuh").read_text(encoding="utf-8")]
    checks += [_signature_check(name, *entry, rules_path) for entry in entries.items()]
    return CrateFile(
        Program(name, "\n".join([source, *checks]), tuple(entries)), rules_path, entries, rules.plan
    )


def _load_rules(folder: Path, stem: str) -> tuple[Any, str]:
    if path := rules_file(folder, stem):
        # Inside our package, so that an unchanged copy of a built-in file works.
        return load_users_module(f"{__package__}.rules.own_{stem}_{next(_serial)}", path), str(path)
    return import_module(f"{__package__}.rules.{stem}"), f"the built-in {stem}.py"


def _signature_check(name: str, entry: str, types: tuple[Any, ...], rules_path: str) -> str:
    if not all(
        kind is POINTER or (isinstance(kind, type) and issubclass(kind, np.generic)) for kind in types
    ):
        raise SetupError(f"{rules_path}: each parameter of {entry} must be POINTER or a NumPy scalar type")
    codes = ", ".join(str(_type_code(kind)) for kind in types)
    listed = ", ".join("pointer" if kind is POINTER else kind.__name__ for kind in types)
    message = (
        f"the signature of {entry} has changed: its launch rules pass ({listed}). "
        f"Put rules that match in {_OVERRIDES}/{Path(name).stem}.py beside {name}"
    )
    return (
        f"#line 1 {json.dumps(f'{name}, entry point {entry}')}\n"
        f"static_assert(kernelproof::Same<decltype(kernelproof::codes(&{entry})), "
        f"kernelproof::Codes<{codes}>>::value, "
        f"{json.dumps(message)});\n"
    )


def _type_code(kind: Any) -> int:
    """As in signature.cuh."""
    if kind is POINTER:
        return 0
    return int(np.dtype(kind).itemsize) * (-1 if kind in (np.float32, np.float64) else 1)
