import ctypes
import struct

import numpy as np
from observing import (
    Arguments,
    create_stream,
    cu,
    filled,
    kernel,
    launch,
    native,
    ok,
    on_device,
    read,
    show,
    start,
)

END, BUFFER, SIZE = 0, 1, 2
DYNAMIC = cu.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES


class Mixed(ctypes.Structure):
    _fields_ = [("tag", ctypes.c_byte), ("weight", ctypes.c_double), ("lengths", ctypes.c_short * 3)]


def _packed(function, data, size=None, listed=None, keys=(BUFFER, SIZE)):
    buffer, size = (
        ctypes.create_string_buffer(data, 8192),
        ctypes.c_size_t(len(data) if size is None else size),
    )
    places = {BUFFER: ctypes.addressof(buffer), SIZE: ctypes.addressof(size)}
    extra = (ctypes.c_void_p * 5)(*(word for key in keys for word in (key, places.get(key))), END)
    return native("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, None, listed, extra)


def _extended(function, arguments, *attributes, block=4, stream=0):
    sizes = {f"{what}Dim{axis}": 1 for what in ("grid", "block") for axis in "XYZ"} | {"blockDimX": block}
    configuration = filled(cu.CUlaunchConfig(), hStream=stream, numAttrs=len(attributes), **sizes)
    if attributes:
        configuration.attrs = list(attributes)
    return cu.cuLaunchKernelEx(configuration, function, int(arguments), 0)


def listed_arguments():
    start()
    results = on_device([0] * 12, np.float64)
    small = ctypes.c_byte(1), ctypes.c_double(2.5), ctypes.c_short(-3), (ctypes.c_byte * 3)(4, 0, 5)
    large = Mixed(6, 7.5, (0, 0, 8)), ctypes.c_bool(True), (ctypes.c_float * 4)(9.5, 0, 0, 10.5)
    show(launch(kernel("odd"), *small, *large, ctypes.c_byte(11), results))
    show(read(results, 12, np.float64))
    show(cu.cuLaunchKernel(kernel("nothing"), 1, 1, 1, 1, 1, 1, 0, 0, 0, 0))
    show(cu.cuLaunchKernel(kernel("add"), 1, 1, 1, 1, 1, 1, 0, 0, 0, 0))
    ok(launch(kernel("greet"), ctypes.c_int(5)))
    ok(cu.cuCtxSynchronize())
    ctypes.CDLL(None).fflush(None)


def packed_arguments():
    start()
    results, values = on_device([0] * 12, np.float64), on_device([1, 2, 3, 4])
    fields = 1, 2.5, -3, 4, 0, 5, 6, 7.5, 0, 0, 8, True, 9.5, 0, 0, 10.5, 11, results
    show(_packed(kernel("odd"), struct.pack("<b7xdh3b3xb7xd3h2x?15x4fb7xQ", *fields)))
    show(read(results, 12, np.float64))
    data = struct.pack("<Qii", values, 1, 10)
    show(_packed(kernel("add"), data, keys=(SIZE, BUFFER)))
    show(read(values))
    show(_packed(kernel("nothing"), b""))
    idle = struct.pack("<Qii", values, 0, 0)
    for size in (0, 12, 17, 24, 8000):
        show(_packed(kernel("add"), idle, size), size)
    for size in (12, 13, 16):  # A C struct of its parameters has 16 bytes.
        show(_packed(kernel("_Z10overloadedPii"), struct.pack("<Qi", values + 12, size), size), size)
    show(_packed(kernel("nothing"), idle))
    show(_packed(kernel("nothing"), b"", keys=()))
    listed = Arguments(values, ctypes.c_int(0), ctypes.c_int(0))
    show(_packed(kernel("add"), idle, listed=listed))
    show(_packed(kernel("add"), idle, keys=(BUFFER,)))
    show(_packed(kernel("add"), idle, keys=(SIZE,)))
    show(_packed(kernel("add"), idle, keys=(7,)))
    show(read(values))


def shapes():
    start()
    sizes, nothing = on_device([0] * 7), kernel("nothing")
    show(launch(kernel("shape"), sizes, grid=(2, 3, 4), block=(5, 6, 7)))
    show(read(sizes, 7))
    for grid in ((0, 1, 1), (1, 0, 1), (1, 65535, 1), (1, 65536, 1), (1, 1, 65536), (1 << 31, 1, 1)):
        show(launch(nothing, grid=grid), grid)
    for block in ((0, 1, 1), (1024, 1, 1), (1025, 1, 1), (1, 1, 64), (1, 1, 65), (32, 32, 2)):
        show(launch(nothing, block=block), block)
    show(launch(kernel("bounded"), block=(64, 1, 1)))
    show(launch(kernel("bounded"), block=(65, 1, 1)))
    show(launch(0))
    show(cu.cuCtxSynchronize())


def shared_memory():
    start()
    values, reverse, rotate = on_device([1, 2, 3, 4]), kernel("reverse"), kernel("rotate")

    def reverse_at_the_end_of(size):
        return launch(reverse, values, ctypes.c_int(size // 4 - 4), block=(4, 1, 1), shared=size)

    show(reverse_at_the_end_of(16))
    show(read(values))
    show(reverse_at_the_end_of(49152))
    show(reverse_at_the_end_of(49156))
    show(cu.cuFuncSetAttribute(reverse, DYNAMIC, 232452))
    show(cu.cuFuncSetAttribute(reverse, DYNAMIC, -1))
    show(cu.cuFuncSetAttribute(reverse, DYNAMIC, 232448))
    show(reverse_at_the_end_of(232448))
    show(read(values))
    show(cu.cuFuncSetAttribute(reverse, DYNAMIC, 16))
    show(reverse_at_the_end_of(20))
    show(launch(rotate, values, block=(4, 1, 1), shared=49152 - 1024))
    show(launch(rotate, values, block=(4, 1, 1), shared=49152 - 1020))
    show(cu.cuFuncSetAttribute(rotate, DYNAMIC, 232448))
    show(read(values))


def extended():
    start()
    values, add = on_device([1, 2, 3, 4]), kernel("add")
    arguments = Arguments(values, ctypes.c_int(4), ctypes.c_int(10))
    show(_extended(add, arguments))
    show(_extended(add, arguments, stream=create_stream()))
    show(_extended(add, arguments, block=1025))
    priority = filled(cu.CUlaunchAttribute(), id=cu.CU_LAUNCH_ATTRIBUTE_PRIORITY, value__priority=-1)
    show(
        _extended(add, arguments, priority, filled(cu.CUlaunchAttribute(), id=cu.CU_LAUNCH_ATTRIBUTE_IGNORE))
    )
    show(read(values))
    show(native("cuLaunchKernelEx", None, add, arguments, None))


def cooperative():
    start()
    show(cu.cuLaunchCooperativeKernel(kernel("nothing"), 1, 1, 1, 1, 1, 1, 0, 0, 0))
