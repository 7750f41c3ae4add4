"""Cubins built by NVRTC. This needs neither a GPU nor a CUDA toolkit.

CuPy's own compile step is not used: it flushes subnormals to zero, and no option undoes that.
"""

import hashlib
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .base import Parameter, Program
from .cache import build_once, cache_path
from .errors import CompileError, DeviceUnavailable
from .source.files import device_files, laid_out, numbered, search_flags
from .source.includes import OWN_INCLUDES, PRELUDE, STANDARD_HEADERS, prelude_defines
from .source.signatures import address_of

INSTALL_HINT = "pip install 'kernelproof[cuda12]' (or 'kernelproof[cuda13]' for CUDA 13)"

# Without -default-device it takes a generic lambda for host code.
_OPTIONS = ("--std=c++17", "--ftz=false", "-lineinfo", "--ptxas-options=-v", "-default-device")
_FIRST_WITH_CACHE = (12, 9)
"""NVRTC's own cache would skip ptxas, and with it the register counts. Older ones refuse `--no-cache`."""


@dataclass(frozen=True)
class Cubin:
    path: Path
    lowered_name: str
    registers: int
    spill_bytes: int
    parameters: tuple[Parameter, ...]


@dataclass(frozen=True)
class _Toolchain:
    nvrtc: Any
    version: str
    options: tuple[str, ...]
    architectures: tuple[int, ...]
    folders: tuple[str, ...]
    """Of CUDA's headers. The runtime's come first, and only they are required."""
    headers_digest: str
    """Of the header that states their version, which need not be NVRTC's."""


@cache
def _toolchain() -> _Toolchain:
    try:
        from cuda.bindings import nvrtc
        from cuda.pathfinder import find_nvidia_header_directory

        _, major, minor = nvrtc.nvrtcVersion()
        headers, *others = map(find_nvidia_header_directory, ("cudart", "cccl", "nvcc"))
    except (ImportError, RuntimeError) as error:
        raise DeviceUnavailable(f"NVRTC is not installed: {INSTALL_HINT}") from error
    if headers is None:
        raise DeviceUnavailable(f"the CUDA runtime's headers are not installed: {INSTALL_HINT}")
    digest = hashlib.sha256(Path(headers, "cuda_runtime_api.h").read_bytes()).hexdigest()
    options = _OPTIONS + ("--no-cache",) * ((major, minor) >= _FIRST_WITH_CACHE)
    _, architectures = nvrtc.nvrtcGetSupportedArchs()
    folders = tuple(dict.fromkeys(filter(None, (headers, *others))))
    return _Toolchain(nvrtc, f"{major}.{minor}", options, tuple(architectures), folders, digest)


def nvrtc_version() -> str:
    return _toolchain().version


def require_architecture(architecture: int, consequence: str) -> None:
    """Raises `DeviceUnavailable` for one that the installed NVRTC lacks."""
    toolchain = _toolchain()
    if architecture not in toolchain.architectures:
        remedy = "an older" if architecture < min(toolchain.architectures) else "a newer"
        raise DeviceUnavailable(
            f"NVRTC {toolchain.version} cannot build for sm_{architecture}, so {consequence}: "
            f"install {remedy} one"
        )


def compile_entry(program: Program, entry: str, architecture: int) -> Cubin:
    """Build one entry point for `sm_<architecture>`, or find it in the cache."""
    require_architecture(architecture, "that architecture is left out")
    files, toolchain = device_files(program), _toolchain()
    options = [*toolchain.options, f"--gpu-architecture=sm_{architecture}"]
    if program.has_host_code:
        options += [f"--pre-include={PRELUDE}", *prelude_defines(files.values())]
    ingredients = [toolchain.version, toolchain.headers_digest, len(toolchain.folders), _own_headers()]
    path = cache_path([*ingredients, options, search_flags(program), program.label, files, entry], ".cubin")

    def build(partial: Path) -> list[object]:
        with laid_out(program, {name: numbered(name, text) for name, text in files.items()}) as root:
            image, (lowered_name, described), log = _compile(program, root, entry, options)
        partial.write_bytes(image)
        return [
            lowered_name,
            *_resources(log, lowered_name),
            list(map(int, re.findall(r"Li(\d+)E", described))),
        ]

    lowered_name, registers, spill_bytes, codes = build_once(path, build)
    parameters = tuple(Parameter(code >> 8, chr(code & 255)) for code in codes)
    return Cubin(path, lowered_name, registers, spill_bytes, parameters)


@cache
def _own_headers() -> list[bytes]:
    return [path.read_bytes() for path in sorted(OWN_INCLUDES.rglob("*.*"))]


def _compile(program: Program, root: Path, entry: str, options: list[str]) -> tuple[bytes, list[str], str]:
    """The cubin, the mangled names of the entry and of its description, and the compiler's log."""
    toolchain = _toolchain()
    nvrtc, source = toolchain.nvrtc, root / program.label
    folders = [OWN_INCLUDES, *toolchain.folders]
    if program.has_host_code:
        folders.insert(0, empty := root / "kernelproof-standard")
        empty.mkdir()
        for name in STANDARD_HEADERS:
            (empty / name).touch()
    flags = [
        flag.encode() for flag in (*options, *search_flags(program, root), *(f"-I{one}" for one in folders))
    ]
    address = address_of(entry)
    expressions = [address.encode(), f"&kp::described<decltype(kp::codes_of({address}))>".encode()]
    # NVRTC looks beside the source first, and a bare name would put that in the working folder.
    text = b"#include <kp_parameters.h>\n" + source.read_bytes()
    _, handle = nvrtc.nvrtcCreateProgram(text, bytes(source), 0, [], [])
    try:
        for expression in expressions:
            nvrtc.nvrtcAddNameExpression(handle, expression)
        (status,) = nvrtc.nvrtcCompileProgram(handle, len(flags), flags)
        raw_log = bytes(nvrtc.nvrtcGetProgramLogSize(handle)[1])
        nvrtc.nvrtcGetProgramLog(handle, raw_log)
        log = raw_log.rstrip(b"\0").decode(errors="replace").replace(f"{root}/", "")
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            raise CompileError(f"{program.label}: NVRTC could not compile {entry}:\n{log}")
        image = bytes(nvrtc.nvrtcGetCUBINSize(handle)[1])
        nvrtc.nvrtcGetCUBIN(handle, image)
        return image, [nvrtc.nvrtcGetLoweredName(handle, one)[1].decode() for one in expressions], log
    finally:
        nvrtc.nvrtcDestroyProgram(handle)


def _resources(log: str, lowered_name: str) -> tuple[int, int]:
    """Registers and spilled bytes. ptxas reports on every `extern "C"` entry, so find the right one."""
    report = rf"properties for {re.escape(lowered_name)}\s.*?(\d+) bytes spill stores.*?Used (\d+) registers"
    found = re.search(report, log, re.DOTALL)
    if not found:
        raise CompileError(f"{lowered_name} is not a __global__ function:\n{log}")
    return int(found[2]), int(found[1])
