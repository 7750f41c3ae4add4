"""Answers images/store.cpp, in a process of its own: `python -m ... SOURCE_FOLDER REQUEST`.

The request is `describe`, `whole` or a kernel's number. The answer is rows of words between tabs.
One that ends in the row `end` holds for as long as the source does, and is kept.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from ...cache import build_once, cache_path
from ...errors import DeviceUnavailable
from ..compiler import Compiler
from ..diagnosis import complaint_in, lacking_construct, users_line
from ..flags import KERNELS_HEAP, PROGRAM_CHECKS
from ..modules import ModuleSource
from .compiled import NvrtcRecord
from .library import stand_in

_Row = tuple[object, ...]
_ALL, _HOST, _NONE = range(3)
"""core.h's `Writers`."""


def _describe(compiled: NvrtcRecord) -> Iterator[_Row]:
    compiled.copy_files()
    for kernel, signature in zip(compiled.kernels, compiled.signatures, strict=True):
        slots = (number for slot in kernel.parameters for number in slot)
        yield "kernel", kernel.name, signature, kernel.max_threads, kernel.static_shared, *slots
    yield from (("variable", name) for name in compiled.variables)


def _gaps(variables: list[str]) -> list[str]:
    """The flags that lay them out apart, so that an overrun of one does not land in the next."""
    if len(variables) < 2:
        return []
    script = ""
    for part in (".data", ".bss"):
        sections = "".join(f"*({part}*.{name} {part}*._ZL{len(name)}{name}) . += 64; " for name in variables)
        script += f"SECTIONS {{ {part}_apart : {{ . += 64; {sections}}} }} INSERT AFTER {part};\n"
    path = cache_path([script], ".ld")

    def write(partial: Path) -> None:
        partial.write_text(script)

    build_once(path, write)
    return ["-fdata-sections", "-T", str(path)]


def _build(compiled: NvrtcRecord, number: int | None) -> Iterator[_Row]:
    compiler, program = Compiler(), compiled.program()
    source = ModuleSource(compiler, program, None if number is None else program.entries[number])
    flags = [*PROGRAM_CHECKS, *KERNELS_HEAP, *compiled.standard, "-Wl,-z,relro"]
    flags += _gaps(list(compiled.variables))
    library, output = source.build_for(lambda _: stand_in(compiler), flags, nullcontext)
    if output:
        complaint = complaint_in(output)
        construct = lacking_construct(complaint) or f"CUDA that the host device lacks ({complaint})"
        yield "obstacle", f"{users_line(output, source.files) or program.label} uses {construct}"
        return
    objects = list(_objects(library, compiled.variables))
    shared = [name for name, *_, writers in objects if writers == _ALL and name in compiled.variables]
    if number is not None and shared:
        yield "obstacle", f"the variable {shared[0]} is shared with kernels that cannot be built for the host"
        return
    yield "library", library
    yield from (("object", *one) for one in objects)


def _objects(library: Path, spaces: dict[str, str]) -> Iterator[tuple[str, int, int, int]]:
    """The name, offset, size and writers of each piece of data in it."""
    listing = subprocess.run(
        ["nm", "-S", "--defined-only", library], capture_output=True, text=True, check=True
    )
    for words in map(str.split, listing.stdout.splitlines()):
        if len(words) == 4 and (kind := words[2].lower()) in "bdruv":
            writers = _NONE if kind == "r" else _HOST if spaces.get(words[3]) == "const" else _ALL
            yield words[3], int(words[0], 16), int(words[1], 16), writers


def _answer(folder: Path, request: str) -> list[_Row]:
    try:
        compiled = NvrtcRecord(folder)
        if request == "describe":
            return [*_describe(compiled), ("end",)]
        return [*_build(compiled, None if request == "whole" else int(request)), ("end",)]
    except (DeviceUnavailable, OSError) as error:
        return [("obstacle", error)]


if __name__ == "__main__":
    for row in _answer(Path(sys.argv[1]), sys.argv[2]):
        print(*(str(word).replace("\t", " ").replace("\n", " ") for word in row), sep="\t")
