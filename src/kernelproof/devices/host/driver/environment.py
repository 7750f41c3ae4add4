"""What puts a new process on the stand-in. No other process can find it."""

import contextlib
import os
import shutil
import sys
from pathlib import Path

from ...cache import cache_dir, cache_path, needing_disk
from ...errors import DeviceUnavailable
from ..compiler import Compiler
from .library import VERSIONED_NAMES, redirect, stand_in

_DEVICES = Path(__file__).parents[2]
_FOR_THE_TOOL = (
    "PATH",
    "CXX",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "LD_LIBRARY_PATH",
    "TMPDIR",
    "HOME",
    "PYTHONHOME",
)
_REAL_NVRTC = "KERNELPROOF_STAND_IN_NVRTC"


@needing_disk()
def stand_in_environment() -> dict[str, str]:
    """The variables to add to a process's own. Raises `DeviceUnavailable`."""
    if set(str(cache_dir())) & set(":;\n\t"):
        raise DeviceUnavailable(
            f"the loader cannot search {cache_dir()}: set KERNELPROOF_CACHE to a path without : or ;"
        )
    compiler = Compiler()
    library, preloaded = stand_in(compiler), redirect(compiler)
    links = {name: library for one in VERSIONED_NAMES for name in (one, one.rpartition(".")[0])}
    # Programs may insist on finding NVIDIA's runtime, and never call it.
    if runtime := _installed("cudart"):
        links |= dict.fromkeys((runtime.name, "libcudart.so"), runtime)
    folder = _folder_of(links | {preloaded.name: preloaded})
    (sources := cache_dir() / "sources").mkdir(exist_ok=True)
    python = [path.read_bytes() for path in sorted(_DEVICES.rglob("*.py"))]
    return {
        "LD_LIBRARY_PATH": _before("LD_LIBRARY_PATH", str(folder)),
        # A space would end the name there.
        "LD_PRELOAD": _before("LD_PRELOAD", preloaded.name if " " in str(preloaded) else str(preloaded)),
        "ASAN_OPTIONS": _before("ASAN_OPTIONS", "verify_asan_link_order=0"),
        "KERNELPROOF_STAND_IN": str(library),
        "KERNELPROOF_STAND_IN_SOURCES": str(sources),
        "KERNELPROOF_STAND_IN_STAMP": cache_path([library.name, python], "").name,
        "KERNELPROOF_STAND_IN_TOOL": "\n".join(_tool()),
        _REAL_NVRTC: os.environ.get(_REAL_NVRTC) or str(_installed("nvrtc") or ""),
        **_headers(),
    }


def _before(variable: str, value: str) -> str:
    return ":".join(filter(None, (value, os.environ.get(variable))))


def _folder_of(links: dict[str, Path]) -> Path:
    folder = cache_path(links.items(), "-libraries")
    folder.mkdir(exist_ok=True)
    for name, target in links.items():
        with contextlib.suppress(FileExistsError):
            (folder / name).symlink_to(target)
    return folder


def _installed(library: str) -> Path | None:
    """Without loading it into this process."""
    toolkits = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"]
    places = [
        *((folder, "nvidia/*/lib/") for folder in sys.path),
        *((folder, "lib*/") for folder in (sys.prefix, *toolkits) if folder),
        *((folder, "") for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder),
        ("/usr/lib", "*-linux-gnu/"),
    ]
    for folder, below in places:
        if found := sorted(Path(folder).absolute().glob(f"{below}lib{library}.so.[0-9][0-9]")):
            return found[-1]
    return None


def _headers() -> dict[str, str]:
    """Programs look for cuda_fp16.h in a toolkit. Where there is none, they are pointed to pip's copy."""
    has_toolkit = {"CUDA_HOME", "CUDA_PATH"} & set(os.environ) or Path("/usr/local/cuda/include").is_dir()
    runtime = None if has_toolkit else _installed("cudart")
    return {"CUDA_PATH": str(runtime.parents[1])} if runtime else {}


def _tool() -> list[str]:
    """In the environment of this process, whatever the program makes of its own."""
    variables = {name: os.environ[name] for name in _FOR_THE_TOOL if name in os.environ} | {
        "KERNELPROOF_CACHE": str(cache_dir()),
        "PYTHONPATH": ":".join(
            [str(_DEVICES.parents[1]), *os.environ.get("PYTHONPATH", "").split(":")]
        ).strip(":"),
        "OPENBLAS_NUM_THREADS": "1",
    }
    settings = (f"{name}={value}" for name, value in variables.items())
    return [
        shutil.which("env") or "/usr/bin/env",
        "-i",
        *settings,
        sys.executable,
        "-P",
        "-m",
        f"{__package__}.tool",
    ]
