"""Compiles the changed CUDA source that no compared operator runs."""

import contextlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import SetupError
from ..core.gate_results import Change
from ..devices import Program
from ..devices.errors import CompileError
from ..devices.nvrtc import compile_entry
from ..run.compile_check import ARCHITECTURES
from ..targets.upstream.rust import RustFile, read_rust
from .files import FilePair
from .usage import with_headers

_IS_CUDA = re.compile(r"__global__|__device__")
_PLACEHOLDER = re.compile(r"\{([A-Z][A-Z0-9_]*)\}")
_ENTRY = "kernelproof_probe"
_PROBE = f'\nextern "C" __global__ void {_ENTRY}() {{}}\n'
"""NVRTC compiles all of a text along with the one entry point that it is asked for."""


@dataclass(frozen=True)
class CudaText:
    """What may compile by itself, on the base and on the target."""

    file: str
    part: str
    before: Program | None
    after: Program | SetupError
    """The error, where the file can no longer be read."""


def changed_texts(pairs: list[FilePair], built: Collection[Path]) -> Iterator[CudaText]:
    """`built` has the files whose source the operators' own comparison compiles."""
    changed = {path.resolve() for pair in pairs if pair.differs for path in (pair.before, pair.after) if path}
    for pair in pairs:
        if pair.after is None:
            continue
        is_built, sides = pair.after.resolve() in built, list(filter(None, (pair.before, pair.after)))
        if pair.after.suffix == ".rs" and pair.after.resolve() in changed:
            yield from _strings(pair.name, pair.before, pair.after, is_built)
        elif pair.after.suffix == ".cu" and not is_built and any(with_headers(p) & changed for p in sides):
            yield CudaText(pair.name, "", _file(pair.before) if pair.before else None, _file(pair.after))


def compare_text(text: CudaText) -> Change | bool:
    """The regression, or else whether the target's text compiles. It needs NVRTC."""
    errors = {architecture: _error(text.after, architecture) for architecture in ARCHITECTURES}
    lost = [one for one, error in errors.items() if error and text.before and not _error(text.before, one)]
    if not lost:
        return not all(errors.values())
    what, where = f"{text.file} {text.part}".strip(), ", ".join(f"sm_{one}" for one in lost)
    summary = f"{text.part or 'it'} no longer compiles for {where}: {errors[lost[0]]}"
    key = f"{what} does not compile for {where}"
    return Change(key, "compilation", "worse", text.file, summary, "compiles", "does not compile")


def _error(program: Program | SetupError, architecture: int) -> str:
    if isinstance(program, SetupError):
        return str(program)
    try:
        compile_entry(program, _ENTRY, architecture)
    except CompileError as error:
        return str(error).replace(f"compile {_ENTRY}", "compile it")
    return ""


def _file(path: Path) -> Program:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    return Program(path.name, text + _PROBE, (_ENTRY,), path.parent)


def _strings(name: str, before: Path | None, after: Path, is_built: bool) -> Iterator[CudaText]:
    def program(text: str) -> Program:
        return Program(after.name, text + _PROBE, (_ENTRY,))

    old: dict[str, str] = {}
    with contextlib.suppress(SetupError):  # Then nothing of the base's compiled.
        old = _candidates(read_rust(before)) if before else {}
    try:
        file = read_rust(after)
    except SetupError as error:
        yield from (CudaText(name, part, program(text), error) for part, text in old.items())
        return
    new = _candidates(file, old)
    # A string that was renamed stands where one has gone.
    gone = iter([text for part, text in old.items() if part not in new])
    for part, text in new.items():
        was = old[part] if part in old else next(gone, "")
        if text.strip() != was.strip() and not (is_built and text == file.source.placed):
            yield CudaText(name, part, program(was) if was else None, program(text))


def _candidates(file: RustFile, wanted: Collection[str] = ()) -> dict[str, str]:
    """Each CUDA string, and since many are fragments, the ways in which the file may put them together."""
    named = {name: s for name, s in file.by_name().items() if s.name}
    strings = {name: s for name, s in named.items() if name in wanted or _IS_CUDA.search(s.text)}
    found = {name: string.placed for name, string in strings.items()}
    nameless = [string for string in file.strings if not string.name]
    inline = [string for string in nameless if _IS_CUDA.search(string.text)]
    found |= {f"string {number}": string.placed for number, string in enumerate(inline, 1)}
    for template in file.strings:
        parts = _PLACEHOLDER.findall(template.text)
        if strings.keys() & parts and named.keys() >= set(parts):
            found[" + ".join(parts)] = _PLACEHOLDER.sub(lambda part: named[part[1]].text, template.text)
    raw = [string.text for name, string in named.items() if string.is_raw and name.isupper()]
    if strings and len(raw) > 1:
        found["its raw strings together"] = "\n".join(raw)
    return found
