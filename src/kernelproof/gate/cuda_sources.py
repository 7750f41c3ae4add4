"""Compiles the changed CUDA source that no compared operator runs."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import SetupError
from ..core.gate_results import Change
from ..devices import Program
from ..devices.errors import CompileError
from ..devices.nvrtc import compile_entry
from ..run.compile_check import ARCHITECTURES
from ..run.used_files import paths_of
from ..targets.upstream.cuda_strings import CudaString, Making, cuda_strings
from ..targets.upstream.rust import read_rust
from .files import FilePair

_ENTRY = "kernelproof_probe"
_PROBE = f'\nextern "C" __global__ void {_ENTRY}() {{}}\n'
"""NVRTC compiles all of a text along with the one entry point that it is asked for."""


@dataclass(frozen=True)
class CudaText:
    """What may compile by itself, on the base and on the target."""

    part: str
    before: Program | None
    after: Program | SetupError
    """The error, where the file can no longer be read."""
    making: Making = "as written"

    def lies_in(self, other: "CudaText") -> bool:
        if isinstance(self.after, SetupError) or isinstance(other.after, SetupError):
            return False
        return self.after.text.removesuffix(_PROBE).strip() in other.after.text


def changed_texts(
    pairs: list[FilePair], changed: list[FilePair], built: Collection[Path], *programs: list[Program]
) -> dict[str, list[CudaText]]:
    """By file. `built` has the files whose source the operators' own comparison compiles.

    A file is given the include paths and defines of the `programs` of its side, the base's and the target's.
    """
    edited = {path.resolve() for pair in changed for path in (pair.before, pair.after) if path}
    found = {}
    for pair in pairs:
        if pair.after is None:
            continue
        is_built = pair.after.resolve() in built
        if pair.after.suffix == ".rs" and pair.after.resolve() in edited:
            found[pair.name] = list(_strings(pair.before, pair.after, is_built))
        elif pair.after.suffix == ".cu" and not is_built:
            before, after = (
                _file(pair.before, programs[0]) if pair.before else None,
                _file(pair.after, programs[1]),
            )
            if any(edited.intersection(paths_of(side).values()) for side in (before, after) if side):
                found[pair.name] = [CudaText("the file", before, after)]
    return {name: texts for name, texts in found.items() if texts}


def compile_texts(file: str, texts: list[CudaText]) -> tuple[list[Change], str]:
    """The file's regressions, and a few words on how its CUDA fared. It needs NVRTC."""
    errors = {text.part: {one: _error(text.after, one) for one in ARCHITECTURES} for text in texts}
    compiling = [text for text in texts if not all(errors[text.part].values())]
    templates = [text for text in compiling if text.making == "by a template"]
    # A string that has become a fragment of a template is no loss.
    doubtful = [t for t in texts if t in compiling or not any(map(t.lies_in, templates))]
    fragments = [t for t in doubtful if t not in compiling and t.making == "as written"]
    broken = []
    for text in doubtful:
        if text.before is None or (text.making == "by a guess" and not fragments):
            continue
        if lost := [
            one for one, error in errors[text.part].items() if error and not _error(text.before, one)
        ]:
            where = ", ".join(f"sm_{one}" for one in lost)
            key = f"{file}: {text.part} does not compile for {where}"
            summary = f"{text.part} no longer compiles for {where}: {errors[text.part][lost[0]]}"
            broken.append(Change(key, "compilation", "worse", file, summary, "compiles", "does not compile"))
    if broken:
        return broken, "its CUDA no longer compiles"
    unknown = [text.part for text in fragments if not any(map(text.lies_in, compiling))]
    return [], f"not known to compile: {', '.join(unknown)}" if unknown else "its changed CUDA compiles"


def _error(program: Program | SetupError, architecture: int) -> str:
    if isinstance(program, SetupError):
        return str(program)
    try:
        compile_entry(program, _ENTRY, architecture)
    except CompileError as error:
        return str(error).replace(f"compile {_ENTRY}", "compile it")
    return ""


def _file(path: Path, others: list[Program]) -> Program:
    text = path.read_text(encoding="utf-8-sig", errors="replace") + _PROBE
    own = [one for one in others if path.resolve() in paths_of(one).values()] or others
    folders = dict.fromkeys(folder for one in own for folder in (*one.search_path, one.include_dir) if folder)
    defines = {name: value for one in reversed(own) for name, value in one.defines}
    has_host_code = any(one.has_host_code for one in own)
    return Program(path.name, text, (_ENTRY,), path.parent, (*folders,), (*defines.items(),), has_host_code)


def _strings(before: Path | None, after: Path, is_built: bool) -> Iterator[CudaText]:
    def program(string: CudaString) -> Program:
        return Program(after.name, string.text + _PROBE, (_ENTRY,))

    old: dict[str, CudaString] = {}
    with contextlib.suppress(SetupError):  # Then nothing of the base's compiled.
        old = cuda_strings(read_rust(before)) if before else {}
    try:
        file = read_rust(after)
    except SetupError as error:
        yield from (CudaText(part, program(string), error, string.making) for part, string in old.items())
        return
    new = cuda_strings(file, old)
    # What has only moved is unchanged, and what was renamed stands where something has gone.
    old_texts, new_texts = ({string.text.strip() for string in side.values()} for side in (old, new))
    gone = {part: string for part, string in old.items() if string.text.strip() not in new_texts}
    renamed = [string for part, string in gone.items() if part not in new or part.startswith("string ")]
    for part, string in new.items():
        if string.text.strip() in old_texts or (is_built and string.text == file.source.placed):
            continue
        was = None if part.startswith("string ") else old.get(part)
        if was is None and (alike := [one for one in renamed if one.making == string.making]):
            renamed.remove(was := alike[0])
        yield CudaText(part, program(was) if was else None, program(string), string.making)
