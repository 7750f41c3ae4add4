"""One compile by NVRTC, as images/nvrtc.cpp has recorded it, and the `Program` that it amounts to."""

import contextlib
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ...base import Program
from ...source.headers import reachable_headers
from ...source.text import decoded
from ..compiler import INCLUDE_FOLDER
from .ptx import architecture_macros, kernels_in, variables_in

_OPTIONS = {
    "define": ("--define-macro", "-D"),
    "undefine": ("--undefine-macro", "-U"),
    "folder": ("--include-path", "-I"),
    "first": ("--pre-include", "-include"),
    "standard": ("--std", "-std"),
}
# The host device has headers of its own for what these folders hold.
_NOT_THE_USERS = ("cuda_fp16.h", "crt/mma.h", "cuda/std/version", "cccl/cuda/std/version")
_OLDER_STANDARDS = {"c++03": "199711L", "c++11": "201103L", "c++14": "201402L"}
_SYSTEM_FOLDER = Path("/usr/include")
_OF_THE_HOST = re.compile(r"\b__(?:GNU[CG]\w*|clang\w*|linux|unix|ELF|x86_64|amd64|aarch64|SSE\d?)__\b")
"""NVRTC does not define these, and our own headers need them."""
_INCLUDE = re.compile(r'(#[ \t]*include[ \t]*["<])([^">\n]+)')


class NvrtcRecord:
    def __init__(self, folder: Path) -> None:
        self._tree = folder / "tree"
        self._fields: defaultdict[str, list[str]] = defaultdict(list)
        parts = (folder / "compiled").read_bytes().split(b"\0")
        for word, value in zip(parts[::2], parts[1::2], strict=False):
            self._fields[word.decode()].append(decoded(value))
        self._options = list(_parsed(self._fields["option"]))
        self._given = dict(zip(self._fields["header name"], self._fields["header"], strict=True))
        (self._ptx,), (self._name,) = self._fields["ptx"], self._fields["name"]
        self.kernels, self.variables = kernels_in(self._ptx), variables_in(self._ptx)
        self.signatures = _demangled([kernel.name for kernel in self.kernels])
        self.label = re.sub(r"^\.*$|[^\w.+-]", "_", Path(self._name).name.strip("<>") or "default_program")

    @property
    def standard(self) -> list[str]:
        """Our own headers need C++17."""
        return [f"-std={one}" for one in self._values("standard")[-1:] if one.startswith("c++2")]

    def program(self) -> Program:
        """Its files are a copy, in which each folder on disk lies at its own path."""
        return Program(
            self.label,
            self._for_the_host(self._text()),
            tuple(self.signatures),
            self._tree,
            tuple(self._tree / folder.relative_to("/") for folder in self._folders()),
            tuple(self._defines().items()),
        )

    def copy_files(self) -> None:
        """The first time, which is just after the compile."""
        if self._tree.exists():
            return
        with tempfile.TemporaryDirectory(dir=self._tree.parent) as scratch:
            tree = Path(scratch, "tree")
            given = {
                name: text for name, text in self._given.items() if not (INCLUDE_FOLDER / name).is_file()
            }
            everything = "\n".join([self._text(), *given.values()])
            on_disk = reachable_headers(
                Program(self.label, everything, (), tree, tuple(self._users_folders()))
            )
            copies = {os.path.normpath(tree / name): decoded(raw) for name, raw in on_disk.items()}
            for name, text in (copies | given).items():
                _write(tree / _inside(name), self._for_the_host(text))
            _write(tree / self.label, self._fields["source"][0])  # For messages to quote.
            with contextlib.suppress(OSError):  # Another process was first.
                tree.rename(self._tree)

    def _values(self, meaning: str) -> list[str]:
        return [value for own, value in self._options if own == meaning]

    def _text(self) -> str:
        first = "".join(f'#include "{name}"\n' for name in self._values("first"))
        return (f"{first}#line 1\n" if first else "") + self._fields["source"][0]

    def _defines(self) -> dict[str, str]:
        defines = {"__CUDACC_RTC__": "1", **architecture_macros(self._ptx)}
        for meaning, macro in self._options:
            name, has_value, value = macro.partition("=")
            if meaning == "define":
                defines[name] = value if has_value else "1"
            elif meaning == "undefine":
                defines.pop(name, None)
        return defines

    def _for_the_host(self, text: str) -> str:
        """Its conditions go as they did under NVRTC, and its includes lead to the copies."""

        def to_copy(found: re.Match[str]) -> str:
            return found[1] + _inside(found[2]) if found[2] in self._given or found[2][0] == "/" else found[0]

        defined = self._defines()
        text = _OF_THE_HOST.sub(lambda found: found[0] if found[0] in defined else f"KP_NO{found[0]}", text)
        if older := _OLDER_STANDARDS.get("".join(self._values("standard")[-1:])):
            text = re.sub(r"(?<!def )(?<!defined )(?<!defined\()\b__cplusplus\b", older, text)
        return _INCLUDE.sub(to_copy, text)

    def _folders(self) -> list[Path]:
        """NVRTC looks beside the source's name first."""
        names = (str(Path(self._name).parent), *self._values("folder"))
        return [Path(os.path.normpath(Path("/", self._fields["folder"][0], name))) for name in names]

    def _users_folders(self) -> list[Path]:
        beside, *folders = self._folders()
        names = [*re.findall(r'include\s*"([^"\n]+)"', self._fields["source"][0]), *self._values("first")]
        if any((beside / name).is_file() for name in names):
            folders.insert(0, beside)
        folders = [one for one in folders if one != _SYSTEM_FOLDER]
        return [one for one in folders if not any((one / sign).exists() for sign in _NOT_THE_USERS)]


def _inside(name: str) -> str:
    """A path that stays below a folder, wherever the name leads."""
    return os.path.normpath(f"/{name}").lstrip("/")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def _parsed(options: list[str]) -> Iterator[tuple[str, str]]:
    """A value follows its option at once, after `=` or a space, or as the next word."""
    words = iter(options)
    for word in words:
        for meaning, spellings in _OPTIONS.items():
            if found := re.fullmatch(rf"\s*(?:{'|'.join(spellings)})[=\s]*(.*)", word, re.DOTALL):
                yield meaning, found[1] or next(words, "")


def _demangled(names: list[str]) -> list[str]:
    """Each as an entry of a `Program`."""
    if mangled := [name for name in names if name.startswith("_Z")]:
        lines = subprocess.run(["c++filt", *mangled], capture_output=True, text=True, check=True).stdout
        plain = dict(zip(mangled, lines.replace("(anonymous namespace)::", "").splitlines(), strict=True))
        return [plain.get(name, name).removeprefix("void ") for name in names]
    return names
