"""Builds programs, and the runtime that launches them, with the system's C++ compiler."""

import os
import platform
import re
import shlex
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from ..base import Program
from ..cache import Patience, build_once, cache_path, needing_disk
from ..errors import CannotRunOnHost, CompileError, DeviceUnavailable
from ..headers import include_root, reachable_headers
from .flags import CHECK_FLAGS, COMMON_FLAGS, KERNEL_FLAGS, LIBRARY_FLAGS, MODULE_FLAGS, Checks
from .source import INLINE_PTX, entry_table, translate

_HERE = Path(__file__).parent
INCLUDE_FOLDER = _HERE / "include"
_REMEDY = "install g++ (Debian and Ubuntu: apt install g++), or set CXX to a C++17 compiler"
# Everything that these declare is there already, and the system's own would clash with it.
_EMPTY_HEADERS = (
    *("cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "device_launch_parameters.h", "vector_types.h"),
    *("math.h", "assert.h", "cassert"),
)
_NOT_PROVIDED = {
    "inline PTX": INLINE_PTX,
    "textures or surfaces": r"\b(?:cuda(?:Texture|Surface)Object_t|tex(?:[123]D|Cubemap)\w*|surf[123]D\w*)",
    "cooperative groups": r"\bcooperative_groups\b",
    "tensor cores": r"\b(?:nvcuda|wmma|mma\.h)\b",
    "a CUDA library header": (
        r"\b(?:cuda|cub|thrust|cutlass|cute|cupy|curand|cuComplex)[\w/.]*(?=: No such|' file not)"
    ),
    "a CUDA built-in that it lacks": (
        r"(?<=')(?:__activemask|__match_all_sync|__pipeline_\w+|__cvta_\w+|__is(?:Global|Shared)|__dp[24]a\w*"
        r"|__v(?:abs|add|avg|cmp|max|min|neg|sad|set|sub|i)\w+|__h[a-z]+2?(?:_\w+)?|h2[a-z0-9]+|__fns|__shared__"
        r"|__nv_\w+|clock(?:64)?|erfc?(?:inv|x)f?|normcdf\w*|r?norm[34]df?|rhypotf?|rcbrtf?)(?=')"
    ),
}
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
        self._identity = [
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

    @needing_disk()
    def own_library(self, sources: list[Path], flags: list[str], patience: Patience) -> Path:
        """A shared library of kernelproof's own C++. `flags` may name libraries to link to."""
        path = cache_path(
            [*self._identity, *COMMON_FLAGS, *flags, [source.name for source in sources]], ".so"
        )

        def build(partial: Path) -> None:
            answer = self.build(
                *(*COMMON_FLAGS, f"-Wl,-soname,{path.name}", *map(str, sources), *flags, "-o", str(partial))
            )
            if answer.returncode:
                raise DeviceUnavailable(
                    f"{self.version} cannot build the host device: {_REMEDY}\n{answer.stderr[:2000]}"
                )

        build_once(path, build, patience)
        return path

    @needing_disk()
    def library(self, program: Program, checks: Checks, patience: Patience) -> Path:
        flags = [*COMMON_FLAGS, *LIBRARY_FLAGS, *KERNEL_FLAGS, *MODULE_FLAGS, *CHECK_FLAGS[checks]]
        flags += self.saturating_casts()
        headers = reachable_headers(program)
        # The compiler finds these by itself.
        variables = (os.environ.get(name, "") for name in ("CPATH", "CPLUS_INCLUDE_PATH"))
        searched = [Path(folder) for value in variables for folder in value.split(":") if folder]
        outside = list(reachable_headers(program, searched).values()) if searched else []
        files = dict.fromkeys(_EMPTY_HEADERS, "")
        files |= {name: translate(name, text.decode(errors="replace")) for name, text in headers.items()}
        files["program.cpp"] = translate(program.label, program.text) + entry_table(program)

        def build(partial: Path) -> None:
            with tempfile.TemporaryDirectory(prefix="kernelproof-") as scratch:
                folder = _write_sources(Path(scratch), files, include_root(program))
                answer = self.build(
                    *(*flags, f"-fdebug-prefix-map={folder}=.", "-I.", f"-I{INCLUDE_FOLDER}"),
                    *("-include", "kp/cuda.h", "program.cpp", "-o", str(partial)),
                    *(str(self.runtime(patience)), "-lm", "-lc", "-lgcc"),
                    folder=str(folder),
                )
            if answer.returncode:
                raise _diagnose(program, answer.stderr)

        path = cache_path([*self._identity, flags, files, outside], ".so")
        build_once(path, build, patience)
        return path

    def build(self, *arguments: str, folder: str | None = None) -> subprocess.CompletedProcess[str]:
        """Raises for a failure that is the machine's, and not the source's."""
        answer = self.run(*arguments, folder=folder)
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


def _write_sources(scratch: Path, files: dict[str, str], root: Path) -> Path:
    """Returns the copy of `root`. It lies as deep as the original, so that `../` finds the same."""

    def copy_of(path: Path) -> Path:
        return scratch / os.path.relpath(path, "/")

    for name, text in files.items():
        copy_of(root / name).parent.mkdir(parents=True, exist_ok=True)
        copy_of(root / name).write_text(text, "utf-8")
    return copy_of(root)


@cache
def _own_sources() -> str:
    paths = sorted([*_HERE.rglob("*.h"), *_HERE.rglob("*.cpp")])
    return "\0".join(path.read_text("utf-8") for path in paths)


def _diagnose(program: Program, output: str) -> Exception:
    """Later errors often follow from the first, so only that one decides."""
    first = next((line for line in output.splitlines() if "error: " in line), "")
    place, _, complaint = first.partition("error: ")
    complaint = complaint.partition("did you mean")[0]
    unknown = re.search(
        "not declared|undeclared|not been declared|name a type|unknown type|No such|not found", complaint
    )
    for construct, pattern in _NOT_PROVIDED.items():
        if unknown and (found := re.search(pattern, complaint)):
            named = "" if found[0] == INLINE_PTX else f" ({found[0]})"
            where = ":".join(place.split(":")[:2])
            return CannotRunOnHost(f"{where} uses {construct}{named}, so the host device cannot run it")
    return CompileError(f"{program.label} does not compile for the host:\n{output[:4000].rstrip()}")
