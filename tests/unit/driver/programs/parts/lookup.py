import ctypes

from observing import cu, native, show

LEGACY, PER_THREAD = 1, 2
VERSIONED = {
    "cuMemAlloc": {3020: "_v2", 12000: "_v2"},
    "cuCtxCreate": {3020: "_v2", 11040: "_v3", 12050: "_v4"},
    "cuCtxDestroy": {4000: "_v2", 12000: "_v2"},
    "cuCtxGetDevice": {2000: "", 12000: ""},
    "cuDevicePrimaryCtxRelease": {7000: "", 11000: "_v2"},
    "cuEventElapsedTime": {2000: "", 12080: "_v2"},
    "cuGetProcAddress": {11030: "", 12000: "_v2"},
    "cuGraphAddKernelNode": {10000: "", 12000: "_v2"},
    "cuGraphExecUpdate": {10020: "", 12000: "_v2"},
    "cuGraphGetEdges": {10000: "", 12030: "_v2"},
    "cuGraphInstantiate": {10000: "", 11000: "_v2", 12000: "_v2"},
    "cuLaunchKernelEx": {11000: "", 11060: ""},
    "cuMemPrefetchAsync": {8000: "", 12020: "_v2"},
    "cuStreamBeginCapture": {10000: "", 10010: "_v2"},
    "cuStreamGetCaptureInfo": {10010: "", 11030: "_v2", 12030: "_v3"},
    "cuStreamGetCtx": {9020: "", 12050: "_v2"},
}
PER_THREAD_TWINS = {
    "cuMemcpyHtoD": ("_v2", "_v2_ptds"),
    "cuLaunchKernel": ("", "_ptsz"),
    "cuStreamSynchronize": ("", "_ptsz"),
    "cuMemAlloc": ("_v2", "_v2"),
}
# Those that the stand-in can return.
WORDED = (
    0,
    1,
    2,
    3,
    101,
    200,
    201,
    217,
    301,
    400,
    401,
    500,
    700,
    701,
    709,
    710,
    712,
    713,
    716,
    719,
    800,
    801,
)


def _find(name, suffix="", version=12000, flags=0):
    """The code, the status, and whether the exported symbol with that suffix was found."""
    address, status = ctypes.c_void_p(), ctypes.c_int(-1)
    outcome = native("cuGetProcAddress_v2", name.encode(), address, version, flags, status)
    exported = ctypes.cast(getattr(ctypes.CDLL("libcuda.so.1"), name + suffix, None), ctypes.c_void_p)
    return *outcome, status.value, address.value == exported.value if address else "null"


def versions():
    for name, suffixes in VERSIONED.items():
        for version, suffix in suffixes.items():
            show(_find(name, suffix, version), f"{name} {version}")


def flags():
    for name, (plain, twin) in PER_THREAD_TWINS.items():
        show(_find(name, plain, flags=LEGACY), name)
        show(_find(name, twin, flags=PER_THREAD), name)
    show(_find("cuInit", flags=8))


def unknown_names():
    show(_find("cuNoSuchFunction"))
    show(_find("cuMemAlloc_v2"))
    show(_find(""))
    show(_find("cuInit", version=99000))
    address = ctypes.c_void_p()
    show(native("cuGetProcAddress", b"cuNoSuchFunction", address, 11030, 0))
    show(native("cuGetProcAddress_v2", b"cuInit", address, 12000, 0, None))
    show(ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint)(address.value)(0))
    show(cu.cuDeviceGet(0)[0])


def errors():
    name, text = ctypes.c_char_p(), ctypes.c_char_p()
    for number in (*range(915), 999):
        if not int(native("cuGetErrorName", number, name)[0]):
            show(name.value, number)
    for number in (*WORDED, *range(900, 911)):
        show((*native("cuGetErrorString", number, text), text.value), number)
    show((*native("cuGetErrorName", 12345, name), name.value))
    show((*native("cuGetErrorString", 12345, text), text.value))
