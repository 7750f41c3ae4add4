"""Starting workers under sanitizers, and reading what those print."""

import os
import platform
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import SetupError
from ..core.outcomes import Misbehaviour
from ..devices.host.compiler import Compiler
from ..kernels import DeviceUnavailable

VARIABLE = "KERNELPROOF_SANITIZE"
_RACES = "races"
_ASAN_OPTIONS = (
    "detect_leaks=0:detect_stack_use_after_return=0:detect_odr_violation=0:allocator_may_return_null=1"
    ":alloc_dealloc_mismatch=0:malloc_context_size=0:quarantine_size_mb=32"
)
_REPORT_LINES = 8
_REPORTS = (
    (r"=+ Invalid __\w+__ \w+ of size.*(?:\n=+  .*){0,3} is misaligned", "misaligned access"),
    (r"=+ Invalid __\w+__ (read|write|atomic)", "out-of-bounds {}"),
    (r"=+ (?:Error|Warning|ERROR|WARN): .*(?:Race reported|hazard detected)", "shared memory race"),
    (
        r"=+ (?:Stack overflow|Illegal instruction|Misaligned|Out-of-range|Invalid PC|Trace/break)",
        "device fault",
    ),
    (r"==\d+==ERROR: AddressSanitizer: (?!out of|allocator is out|specified RSS)([\w-]+)", "{}"),
)
# Any other line of a sanitizer's means that it may not have checked, since no list of those is complete.
_OTHER_LINE = re.compile(
    r"(?<!=)={9} \S.*|==\d+==.*|AddressSanitizer: CHECK failed.*|ERROR: ld\.so: .*asan.*"
)
_HARMLESS = re.compile(
    r"=+ (?:COMPUTE-SANITIZER|ERROR SUMMARY: 0 errors|RACECHECK SUMMARY: 0 hazards)"
    # A worker's death is seen, and judged, without the sanitizer's help.
    r"|=+ (?:Error: process didn't terminate successfully|Target application returned an error)"
    r"|==\d+==WARNING: "  # Such as for an allocation that fails, which rejection cases ask for.
    r"|=+ .* =+\s*$"  # A heading that a kernel printed.
)
_SOURCE_LINE = re.compile(r"[\w.-]+\.(?:cuh?|rs):\d+")


@dataclass(frozen=True)
class WorkerLaunch:
    name: str
    prefix: tuple[str, ...] = ()
    """Goes before the worker's command."""
    env: dict[str, str] = field(default_factory=dict)
    """Is added to its environment."""


RACE_CHECK = WorkerLaunch("races", env={VARIABLE: _RACES})
"""The host device's own. It preloads nothing, and keeps all the checks of an ordinary run."""


def is_active() -> bool:
    """Whether a `WorkerLaunch` started this process under a sanitizer that is not the host device's own."""
    return os.environ.get(VARIABLE, "") not in ("", _RACES)


def finds_races() -> bool:
    """Whether a `WorkerLaunch` started this process for the host device's race check."""
    return os.environ.get(VARIABLE) == _RACES


def worker_launches(device_name: str) -> list[WorkerLaunch]:
    """One for each tool that needs a process of its own."""
    if device_name == "host":
        env = {VARIABLE: "address", "LD_PRELOAD": _address_libraries(), "ASAN_OPTIONS": _ASAN_OPTIONS}
        return [WorkerLaunch("address and undefined", env=env), RACE_CHECK]
    command = [_compute_sanitizer(), "--target-processes", "all", "--print-limit", "0"]
    # CuPy probes the driver with calls that are allowed to fail.
    command += ["--show-backtrace", "no", "--report-api-errors", "no"]
    # A worker starts CUDA only when its first case comes, however late that is.
    command += ["--launch-timeout", "0"]
    return [
        WorkerLaunch(tool, (*command, "--tool", tool), {VARIABLE: tool}) for tool in ("memcheck", "racecheck")
    ]


def finding(log: str) -> Misbehaviour | None:
    """The first sanitizer report in what a worker printed. Raises if it said before that it cannot check."""
    reports = [(found, symptom) for pattern, symptom in _REPORTS if (found := re.search(pattern, log))]
    _require_checking(log[: min((found.start() for found, _ in reports), default=len(log))])
    if not reports:
        return None
    found, symptom = min(reports, key=lambda report: report[0].start())
    lines = [line.strip("= ") for line in log[found.start() :].splitlines()[:_REPORT_LINES]]
    report = "\n".join(lines).partition("\n\n")[0].strip()
    place = _SOURCE_LINE.search(report)
    message = f"{place[0]}: {report}" if place else report
    return Misbehaviour(f"sanitizer: {symptom.format(*found.groups())}", message)


def _require_checking(log: str) -> None:
    if lines := [line for line in _OTHER_LINE.findall(log) if not _HARMLESS.match(line)]:
        said = "\n".join(list(dict.fromkeys(lines))[:_REPORT_LINES])
        raise SetupError(
            "the sanitizer could not check: see that it suits this machine and driver and has enough memory "
            f"(fewer --jobs need less), or run without --sanitize. It said:\n{said}"
        )


def _address_libraries() -> str:
    try:
        compiler = Compiler()
    except DeviceUnavailable as error:
        raise SetupError(str(error)) from error
    asan = f"libclang_rt.asan-{platform.machine()}.so" if compiler.is_clang else "libasan.so"
    # ASan looks up C++'s exception functions as it starts, and Python does not link them.
    paths = [compiler.run(f"-print-file-name={name}").stdout.strip() for name in (asan, "libstdc++.so")]
    for path in map(Path, paths):
        if not (path.is_absolute() and path.exists()):
            raise SetupError(
                f"--sanitize needs {path.name}, which {compiler.version} lacks: install that compiler's "
                "AddressSanitizer runtime (libasan), or set CXX to a compiler that has one"
            )
    return ":".join(paths)


def _compute_sanitizer() -> str:
    roots = (os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda")
    folders = [*os.get_exec_path(), *(f"{root}/bin" for root in roots if root)]
    found = shutil.which("compute-sanitizer", path=os.pathsep.join(folders))
    if found is None:
        raise SetupError(
            "--sanitize on a GPU needs compute-sanitizer: install the CUDA toolkit and put its bin folder "
            "on PATH, or use --device host"
        )
    return found
