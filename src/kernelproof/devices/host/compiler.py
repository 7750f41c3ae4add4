"""The system's C++ compiler, and the libraries of our own that it builds."""

import os
import platform
import re
import shlex
import subprocess
from contextlib import nullcontext
from functools import cache
from pathlib import Path

from ..cache import Patience, build_once, cache_path, needing_disk
from ..errors import DeviceUnavailable
from .flags import COMMON_FLAGS, LIBRARY_FLAGS, OBJECT_FLAGS, for_clang

_HERE = Path(__file__).parent
INCLUDE_FOLDER = _HERE / "include"
_PART_FLAGS = {
    "core": ("-O1", "-finline-small-functions"),
    "runtime": ("-O2", "-fno-exceptions", "-fno-threadsafe-statics"),
}
_REMEDY = "install g++ (Debian and Ubuntu: apt install g++), or set CXX to a C++17 compiler"
_MACHINE_TROUBLE = re.compile(
    "No space left on device|Disk quota exceeded|File too large|File size limit exceeded|Input/output error"
    "|Read-only file system|Cannot create temporary file|cannot open output file|Too many open files"
)
_CUT_SHORT = re.compile(
    "Killed signal|command: Killed|out of memory allocating|virtual memory exhausted|Cannot allocate memory"
)


class Compiler:
    """`$CXX`, or `c++`."""

    def __init__(self) -> None:
        self.command = shlex.split(os.environ.get("CXX", "")) or ["c++"]
        answer = self.run("--version")
        if answer.returncode or not answer.stdout:
            raise DeviceUnavailable(f"{shlex.join(self.command)} is not a working C++ compiler: {_REMEDY}")
        self.version = answer.stdout.splitlines()[0]
        self.is_clang = "clang" in answer.stdout
        self.identity = [
            *self.command,
            self.version,
            platform.machine(),
            *platform.libc_ver(),
            _own_sources(),
        ]

    def run(self, *arguments: str, folder: str | None = None) -> subprocess.CompletedProcess[str]:
        # A sanitizer that is preloaded into this process would slow the compiler down.
        env = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"} | {"LC_ALL": "C"}
        try:
            return subprocess.run(
                [*self.command, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                cwd=folder,
                env=env,
            )
        except OSError as error:
            raise DeviceUnavailable(
                f"the host device needs a C++ compiler, and cannot run {self.command[0]} ({error.strerror}): "
                f"{_REMEDY}"
            ) from error

    def runtime(self, patience: Patience) -> Path:
        """The library that launches kernels."""
        flags = [*LIBRARY_FLAGS, "-O2", "-fcf-protection=none", "-pthread"]
        return self.own_library(sorted((_HERE / "runtime").glob("*.cpp")), flags, patience)

    def own_part(self, folder: str) -> Path:
        """One folder of our C++, as an object to link. A file that has its name includes the others."""
        unit = _HERE / folder / f"{Path(folder).name}.cpp"
        files = [unit] if unit.exists() else sorted(unit.parent.glob("*.cpp"))
        flags = [*OBJECT_FLAGS, "-std=gnu++17", "-fcf-protection=none", *_PART_FLAGS.get(folder, ["-O1"])]
        return self.own_library(files, flags, nullcontext)

    @needing_disk()
    def own_library(self, sources: list[Path], flags: list[str], patience: Patience) -> Path:
        """A shared library of kernelproof's own C++. `flags` may name libraries to link to."""
        path = cache_path([*self.identity, *COMMON_FLAGS, *flags, [source.name for source in sources]], ".so")

        def build(partial: Path) -> None:
            self.build_own(f"-Wl,-soname,{path.name}", *map(str, sources), *flags, "-o", str(partial))

        build_once(path, build, patience)
        return path

    def build_own(self, *arguments: str) -> None:
        if (answer := self.build(*COMMON_FLAGS, *arguments)).returncode:
            raise DeviceUnavailable(
                f"{self.version} cannot build the host device: {_REMEDY}\n{answer.stderr[:2000]}"
            )

    def build(self, *arguments: str, folder: str | None = None) -> subprocess.CompletedProcess[str]:
        """Raises for a failure that is the machine's, and not the source's."""
        # GCC would quote from our copy of a file, which has a line more.
        words = for_clang(arguments) if self.is_clang else ["-fno-diagnostics-show-caret", *arguments]
        answer = self.run(*words, folder=folder)
        if answer.returncode:
            own_lines = "\n".join(line for line in answer.stderr.splitlines() if not line.startswith(" "))
            if trouble := _MACHINE_TROUBLE.search(own_lines):
                raise OSError(trouble[0])
            if answer.returncode < 0 or _CUT_SHORT.search(own_lines):
                raise DeviceUnavailable(
                    f"{self.version} was cut short, perhaps for lack of memory: use fewer jobs\n"
                    f"{answer.stderr[-500:]}".strip()
                )
        return answer

    def saturating_casts(self) -> list[str]:
        """See saturating_casts.h."""
        if self.is_clang:
            return ["-fno-strict-float-cast-overflow"]
        return ["-ffixed-xmm14", "-ffixed-xmm15"] if platform.machine() == "x86_64" else []


@cache
def _own_sources() -> str:
    paths = sorted([*_HERE.parent.rglob("*.h"), *_HERE.rglob("*.cpp")])
    return "\0".join(path.read_text("utf-8") for path in paths)
