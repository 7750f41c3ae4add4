"""Cubins built by NVRTC. This needs neither a GPU nor a CUDA toolkit.

CuPy's own compile step is not used: it flushes subnormals to zero, and no option undoes that.
"""

import hashlib
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .base import Program
from .cache import build_once, cache_path
from .errors import CompileError, DeviceUnavailable
from .headers import reachable_headers

INSTALL_HINT = "pip install 'kernelproof[cuda12]' (or 'kernelproof[cuda13]' for CUDA 13)"

# NVRTC's own cache would skip ptxas, and with it the register counts.
# Without -default-device it takes a generic lambda for host code.
_OPTIONS = ("--std=c++17", "--ftz=false", "-lineinfo", "--ptxas-options=-v", "--no-cache", "-default-device")


@dataclass(frozen=True)
class Cubin:
    path: Path
    lowered_name: str
    registers: int
    spill_bytes: int


@dataclass(frozen=True)
class _Toolchain:
    nvrtc: Any
    version: str
    headers: str
    headers_digest: str
    """Of the header that states their version, which need not be NVRTC's."""


@cache
def _toolchain() -> _Toolchain:
    try:
        from cuda.bindings import nvrtc
        from cuda.pathfinder import find_nvidia_header_directory

        _, major, minor = nvrtc.nvrtcVersion()
        headers = find_nvidia_header_directory("cudart")
    except (ImportError, RuntimeError) as error:
        raise DeviceUnavailable(f"NVRTC is not installed: {INSTALL_HINT}") from error
    if headers is None:
        raise DeviceUnavailable(f"the CUDA runtime's headers are not installed: {INSTALL_HINT}")
    digest = hashlib.sha256(Path(headers, "cuda_runtime_api.h").read_bytes()).hexdigest()
    return _Toolchain(nvrtc, f"{major}.{minor}", headers, digest)


def nvrtc_version() -> str:
    return _toolchain().version


def compile_entry(program: Program, entry: str, architecture: int) -> Cubin:
    """Build one entry point for `sm_<architecture>`, or find it in the cache."""
    options = [*_OPTIONS, f"--gpu-architecture=sm_{architecture}"]
    toolchain, headers = _toolchain(), reachable_headers(program)
    ingredients = [toolchain.version, toolchain.headers_digest, options, program.label, program.text, entry]
    path = cache_path([*ingredients, headers], ".cubin")

    def build(partial: Path) -> list[object]:
        image, lowered_name, log = _compile(program, entry, options)
        if reachable_headers(program) != headers:
            raise OSError(f"a header of {program.label} changed while it was being compiled, so run again")
        partial.write_bytes(image)
        return [lowered_name, *_resources(log, lowered_name)]

    return Cubin(path, *build_once(path, build))


def _compile(program: Program, entry: str, options: list[str]) -> tuple[bytes, str, str]:
    """The cubin, the entry's name in it, and the compiler's log."""
    toolchain = _toolchain()
    nvrtc = toolchain.nvrtc
    folders = [folder for folder in (program.include_dir, toolchain.headers) if folder]
    flags = [flag.encode() for flag in options + [f"--include-path={folder}" for folder in folders]]
    # NVRTC looks beside the source first, and a bare name would put that in the working folder.
    name = str(Path(folders[0], Path(program.label).name))
    _, handle = nvrtc.nvrtcCreateProgram(program.text.encode(), name.encode(), 0, [], [])
    try:
        nvrtc.nvrtcAddNameExpression(handle, entry.encode())
        (status,) = nvrtc.nvrtcCompileProgram(handle, len(flags), flags)
        raw_log = bytes(nvrtc.nvrtcGetProgramLogSize(handle)[1])
        nvrtc.nvrtcGetProgramLog(handle, raw_log)
        log = raw_log.rstrip(b"\0").decode(errors="replace").replace(name, program.label)
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            raise CompileError(f"{program.label}: NVRTC could not compile {entry}:\n{log}")
        image = bytes(nvrtc.nvrtcGetCUBINSize(handle)[1])
        nvrtc.nvrtcGetCUBIN(handle, image)
        return image, nvrtc.nvrtcGetLoweredName(handle, entry.encode())[1].decode(), log
    finally:
        nvrtc.nvrtcDestroyProgram(handle)


def _resources(log: str, lowered_name: str) -> tuple[int, int]:
    """Registers and spilled bytes. ptxas reports on every `extern "C"` entry, so find the right one."""
    report = rf"properties for {re.escape(lowered_name)}\s.*?(\d+) bytes spill stores.*?Used (\d+) registers"
    found = re.search(report, log, re.DOTALL)
    if not found:
        raise CompileError(f"{lowered_name} is not a __global__ function:\n{log}")
    return int(found[2]), int(found[1])
