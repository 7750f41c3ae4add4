"""One compile by NVRTC, as images/nvrtc.cpp has recorded it, and the `Program` that it amounts to."""

import contextlib
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from ...base import Program
from ...source.headers import reachable_headers
from ...source.text import decoded
from ..compiler import INCLUDE_FOLDER
from .ptx import architecture_of, kernels_in, variables_in

_OPTIONS = {
    "define": ("--define-macro", "-D"),
    "undefine": ("--undefine-macro", "-U"),
    "folder": ("--include-path", "-I"),
    "first": ("--pre-include", "-include"),
    "standard": ("--std", "-std"),
}
# The host device has headers of its own for what these folders hold.
_NOT_THE_USERS = ("cuda_fp16.h", "crt/mma.h", "cuda/std/version", "cccl/cuda/std/version", "features.h")


class NvrtcRecord:
    def __init__(self, folder: Path) -> None:
        self._tree = folder / "tree"
        self._fields: defaultdict[str, list[str]] = defaultdict(list)
        parts = (folder / "compiled").read_bytes().split(b"\0")
        for word, value in zip(parts[::2], parts[1::2], strict=False):
            self._fields[word.decode()].append(decoded(value))
        self._options = _parsed(self._fields["option"])
        (self._ptx,), (self._name,) = self._fields["ptx"], self._fields["name"]
        self.kernels, self.variables = kernels_in(self._ptx), variables_in(self._ptx)
        self.signatures = _demangled([kernel.name for kernel in self.kernels])
        self.label = re.sub(r"^\.*$|[^\w.+-]", "_", Path(self._name).name.strip("<>") or "default_program")

    @property
    def standard(self) -> list[str]:
        return [f"-std={one}" for one in self._options["standard"][-1:] if one.startswith("c++2")]

    def program(self) -> Program:
        """Its files are a copy, in which each folder on disk lies at its own path."""
        defines = {"__CUDACC_RTC__": "1", "__CUDA_ARCH__": f"{architecture_of(self._ptx)}0"}
        for name, has_value, value in (macro.partition("=") for macro in self._options["define"]):
            defines[name] = value if has_value else "1"
        first = "".join(f'#include "{name}"\n' for name in self._options["first"])
        return Program(
            self.label,
            (f"{first}#line 1\n" if first else "") + self._fields["source"][0],
            tuple(self.signatures),
            self._tree,
            tuple(self._tree / folder.relative_to("/") for folder in self._folders()),
            tuple((name, value) for name, value in defines.items() if name not in self._options["undefine"]),
        )

    def copy_files(self) -> None:
        """The first time, which is just after the compile."""
        if self._tree.exists():
            return
        with tempfile.TemporaryDirectory(dir=self._tree.parent) as scratch:
            tree = Path(scratch, "tree")
            given = dict(zip(self._fields["header name"], self._fields["header"], strict=True))
            for name, text in (given | {self.label: self._fields["source"][0]}).items():
                if name == self.label or not (INCLUDE_FOLDER / name).is_file():
                    _write(tree, name, text.encode())
            on_disk = replace(self.program(), include_dir=tree, search_path=tuple(self._users_folders()))
            for name, content in reachable_headers(on_disk).items():
                if name.startswith("../"):
                    _write(tree, os.path.normpath(tree / name), content)
            with contextlib.suppress(OSError):  # Another process was first.
                tree.rename(self._tree)

    def _folders(self) -> list[Path]:
        """NVRTC looks beside the source's name first."""
        names = (str(Path(self._name).parent), *self._options["folder"])
        return [Path(os.path.normpath(Path("/", self._fields["folder"][0], name))) for name in names]

    def _users_folders(self) -> list[Path]:
        beside, *folders = self._folders()
        names = [*re.findall(r'include\s*"([^"\n]+)"', self._fields["source"][0]), *self._options["first"]]
        if any((beside / name).is_file() for name in names):
            folders.insert(0, beside)
        return [one for one in folders if not any((one / sign).exists() for sign in _NOT_THE_USERS)]


def _write(tree: Path, name: str, content: bytes) -> None:
    """Below `tree`, wherever the name leads."""
    path = tree / os.path.normpath(f"/{name.lstrip('/')}").lstrip("/")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _parsed(options: list[str]) -> defaultdict[str, list[str]]:
    """A value follows its option at once, after `=` or a space, or as the next word."""
    values: defaultdict[str, list[str]] = defaultdict(list)
    words = iter(options)
    for word in words:
        for meaning, spellings in _OPTIONS.items():
            if found := re.fullmatch(rf"\s*(?:{'|'.join(spellings)})[=\s]*(.*)", word, re.DOTALL):
                values[meaning].append(found[1] or next(words, ""))
    return values


def _demangled(names: list[str]) -> list[str]:
    """Each as an entry of a `Program`."""
    if mangled := [name for name in names if name.startswith("_Z")]:
        lines = subprocess.run(["c++filt", *mangled], capture_output=True, text=True, check=True).stdout
        plain = dict(zip(mangled, lines.replace("(anonymous namespace)::", "").splitlines(), strict=True))
        return [plain.get(name, name).removeprefix("void ") for name in names]
    return names
