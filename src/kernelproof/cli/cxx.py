"""`kernelproof cxx`."""

import sys
import tempfile
from pathlib import Path

from ..core.errors import SetupError
from ..core.printable import printable
from ..devices.errors import CannotRunOnHost, CompileError, DeviceUnavailable
from ..devices.host.programs.building import ProgramBuilder
from ..devices.host.programs.options import BuildRequest

_USAGE = """\
usage: kernelproof cxx FILE.cu... [-I DIR] [-D NAME[=VALUE]] [-std=c++NN] -o PROGRAM

Build a CUDA program for the host device, from .cu and .cpp files. Run it with `kernelproof run -- PROGRAM`.
Options that only concern a GPU, optimisation or warnings, such as -arch=sm_90 and -O3, are ignored."""
_SOURCE_SUFFIXES = (".cu", ".cuh", ".cpp", ".cc", ".cxx", ".c", ".h", ".hpp")


def cxx(words: list[str]) -> int:
    if {"-h", "--help"} & set(words):
        print(_USAGE)
        return 0
    request = BuildRequest.parse(words)
    if output := request.output:
        _clear(output, request.sources)
    if request.problems or not output:
        raise SetupError("\n".join([*request.problems, _USAGE.partition("\n")[0]]))
    try:
        builder = ProgramBuilder(request)
        with tempfile.TemporaryDirectory(prefix=".kernelproof-", dir=output.parent) as beside:
            builder.build(partial := Path(beside, "program"))
            partial.replace(output)
    except (CannotRunOnHost, CompileError, DeviceUnavailable) as error:
        raise SetupError(str(error)) from error
    for place in builder.overruled:
        note = f"kernelproof: {place} depends on __CUDA_ARCH__, and host code gets the device's version too"
        print(printable(note), file=sys.stderr)
    return 0


def _clear(output: Path, sources: list[str]) -> None:
    """An earlier program must not pass for this one. Nothing else is ever replaced."""
    if output.suffix in _SOURCE_SUFFIXES or output.resolve() in [
        Path(source).resolve() for source in sources
    ]:
        raise SetupError(f"-o {output} names a source file: give the program another name")
    if not output.parent.is_dir():
        raise SetupError(f"-o {output}: there is no folder {output.parent}")
    if output.exists() and not _is_program(output):
        raise SetupError(f"-o {output} exists and is not a program: remove it, or choose another name")
    output.unlink(missing_ok=True)


def _is_program(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in (b"\x7fELF", b"")
