import ctypes

from observing import cu, native, show

LEGACY, PER_THREAD = 1, 2
VERSIONED = {
    "cuMemAlloc": (3020, 12000),
    "cuCtxCreate": (3020, 11040, 12050),
    "cuCtxDestroy": (4000, 12000),
    "cuCtxGetDevice": (2000, 12000),
    "cuDevicePrimaryCtxRelease": (7000, 11000),
    "cuDeviceGetUuid": (9020, 11040),
    "cuEventElapsedTime": (2000, 12080),
    "cuGetProcAddress": (11030, 12000),
    "cuGraphAddKernelNode": (10000, 12000),
    "cuGraphExecUpdate": (10020, 12000),
    "cuGraphInstantiate": (10000, 11000, 12000),
    "cuGraphInstantiateWithFlags": (11040,),
    "cuLaunchKernelEx": (11000, 11060),
    "cuMemAllocAsync": (11010, 11020),
    "cuMemPrefetchAsync": (8000, 12020),
    "cuStreamBeginCapture": (10000, 10010),
    "cuStreamGetCaptureInfo": (10010, 11030, 12030),
    "cuStreamGetCtx": (9020, 12050),
}


def _find(name, version=12000, flags=0):
    """The code, the status, and the suffix of the exported symbol that was found."""
    library, address, status = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_int(-1)
    outcome = native("cuGetProcAddress_v2", name.encode(), address, version, flags, status)
    suffixes = (a + b for a in ("", "_v2", "_v3", "_v4") for b in ("", "_ptds", "_ptsz"))
    exported = {
        ctypes.cast(getattr(library, name + suffix), ctypes.c_void_p).value: name + suffix
        for suffix in suffixes
        if hasattr(library, name + suffix)
    }
    return *outcome, status.value, exported.get(address.value, "another") if address else "null"


def versions():
    for name, numbers in VERSIONED.items():
        for version in numbers:
            show(_find(name, version), f"{name} {version}")


def flags():
    for name in ("cuMemcpyHtoD", "cuLaunchKernel", "cuStreamSynchronize", "cuMemAlloc"):
        show(_find(name, flags=LEGACY), name)
        show(_find(name, flags=PER_THREAD), name)
    show(_find("cuInit", flags=8))


def unknown_names():
    show(_find("cuNoSuchFunction"))
    show(_find("cuMemAlloc_v2"))
    show(_find(""))
    show(_find("cuInit", 0))
    show(_find("cuInit", 99000))
    address = ctypes.c_void_p()
    show(native("cuGetProcAddress", b"cuNoSuchFunction", address, 11030, 0))
    show(native("cuGetProcAddress_v2", b"cuInit", address, 12000, 0, None))
    show(native("cuGetProcAddress_v2", b"cuInit", None, 12000, 0, None))
    show(ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint)(address.value)(0))
    show(cu.cuDeviceGet(0)[0])


def errors():
    name, text = ctypes.c_char_p(), ctypes.c_char_p()
    for number in (*range(915), 999):
        if not int(native("cuGetErrorName", number, name)[0]):
            show((*native("cuGetErrorString", number, text), name.value, text.value), number)
    show((*native("cuGetErrorName", 12345, name), name.value))
    show((*native("cuGetErrorString", 12345, text), text.value))
