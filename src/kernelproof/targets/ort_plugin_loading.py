"""Finds a plugin provider's library, and has onnxruntime load it."""

import contextlib
import ctypes
import importlib
import itertools
import os
import sys
from pathlib import Path
from typing import Any

import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import get_hardware_devices

from ..core.errors import SetupError
from ..core.search_path import prefer_users_folders
from ..core.user_code import importing
from ..devices.errors import DeviceUnavailable
from ..devices.host.compiler import Compiler
from ..devices.host.flags import LIBRARY_FLAGS
from .ort import reason_of
from .ort_plugin_argument import names_a_library

_NVIDIA = 0x10DE
_ENTRY_POINTS = ("CreateEpFactories", "ReleaseEpFactory")
_CUDA_LIBRARIES = ("cudart", "nvJitLink", "nvrtc-builtins", "nvrtc", "cublasLt", "cublas", "cufft", "cudnn")
"""Each comes after those that it needs."""
_NEEDS = {
    "cuda": "A CUDA plugin needs NVIDIA's driver, and the CUDA libraries that it was built for, such as "
    "NVRTC and cuBLAS: install them with pip, or put them on LD_LIBRARY_PATH",
    "host": "On the host device, a CUDA plugin has to use the driver API and NVRTC. For any other hardware, "
    "check that it is there and that its driver is installed",
}
_registrations = itertools.count()


def find_library(argument: str) -> tuple[Path, str]:
    """Its path, and the version of the module that gave it, if one did."""
    if names_a_library(argument):
        path, version, source = Path(argument).expanduser(), "", ""
    else:
        prefer_users_folders()
        with importing(f"the plugin's module {argument!r} (the path of a library needs a / or ends in .so)"):
            module = importlib.import_module(argument)
        if not callable(getattr(module, "get_library_path", None)):
            raise SetupError(
                f"the module {argument!r} has no get_library_path(): give the path of the plugin's library"
            )
        with importing(f"the library of {argument!r}"):
            path = Path(module.get_library_path())
        version, source = str(getattr(module, "__version__", "")), f", which {argument!r} names,"
    if not path.is_file():
        raise SetupError(
            f"the plugin's library {path}{source} is {'a folder' if path.is_dir() else 'missing'}"
        )
    return path.absolute(), version


def register(library: Path, device: str) -> Any:
    """The `OrtEpDevice` to run on: an NVIDIA GPU if the plugin takes one. `device` is `cuda` or `host`."""
    if device == "cuda":
        _load_pips_cuda_libraries()
    plugin, known, needs = _opened(library, device), len(onnxruntime.get_ep_devices()), _NEEDS[device]
    # In a container, onnxruntime may overlook a GPU that CUDA can use.
    lacks_gpu = device == "host" or not any(map(is_nvidia_gpu, get_hardware_devices()))
    path = library
    if lacks_gpu:
        try:
            path = _with_gpu_offered(plugin)
        except DeviceUnavailable as error:  # A plugin for other hardware does without.
            needs = f"It could not be offered a GPU, since {error}"
    try:
        onnxruntime.register_execution_provider_library(f"{library.stem}_{next(_registrations)}", str(path))
    except Exception as error:
        raise SetupError(f"the plugin {library} does not start: {reason_of(error)}\n{needs}") from error
    devices = onnxruntime.get_ep_devices()[known:]
    if not devices:
        raise SetupError(f"the plugin {library} registers no device. {needs}")
    return next((one for one in devices if is_nvidia_gpu(one.device)), devices[0])


def is_nvidia_gpu(hardware: Any) -> bool:
    return bool(hardware.type == onnxruntime.OrtHardwareDeviceType.GPU and hardware.vendor_id == _NVIDIA)


def _opened(library: Path, device: str) -> ctypes.CDLL:
    try:
        plugin = ctypes.CDLL(str(library))
    except OSError as error:
        advice = f"\n{_NEEDS[device]}" if "cannot open shared object" in str(error) else ""
        raise SetupError(f"cannot load the plugin {library}: {error}{advice}") from error
    if missing := [name for name in _ENTRY_POINTS if not hasattr(plugin, name)]:
        raise SetupError(f"{library} is no plugin provider for onnxruntime: it does not export {missing[0]}")
    return plugin


def _with_gpu_offered(plugin: ctypes.CDLL) -> Path:
    source = Path(__file__).with_name("ort_offered_gpu.cpp")
    path = Compiler().own_library([source], list(LIBRARY_FLAGS), contextlib.nullcontext)
    ctypes.CDLL(str(path)).kp_forward_to(*(getattr(plugin, name) for name in _ENTRY_POINTS))
    return path


def _load_pips_cuda_libraries() -> None:
    """They lie where the loader does not look, but it finds a loaded one by name. The user's own go first."""
    own = [Path(folder) for folder in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep) if folder]
    for name in _CUDA_LIBRARIES:
        for path in (one for entry in sys.path for one in Path(entry).glob(f"nvidia/*/lib/lib{name}.so.*")):
            with contextlib.suppress(OSError):  # The plugin says so if it needs this one.
                if not any((folder / path.name).exists() for folder in own):
                    ctypes.CDLL(str(path))
