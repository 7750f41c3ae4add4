import ctypes

import numpy as np
from observing import (
    EXPRESSIONS,
    code,
    cu,
    image_file,
    kernel,
    launch,
    load,
    native,
    ok,
    on_device,
    on_host,
    out,
    read,
    show,
    start,
)


def _count(function):
    values = on_device([0])
    ok(launch(function, values))
    return read(values, 1)


def _attribute(function, name):
    return cu.cuFuncGetAttribute(getattr(cu, f"CU_FUNC_ATTRIBUTE_{name}"), function)


def loading():
    start()
    for kind in ("ptx", "cubin"):
        image, path = image_file(kind).read_bytes(), bytes(image_file(kind))
        show(_count(kernel("count_up", code(cu.cuModuleLoadData(image), kind))))
        show(_count(kernel("count_up", code(cu.cuModuleLoad(path), kind))))
        show(_count(kernel("count_up", code(cu.cuModuleLoadDataEx(image, 0, [], []), kind))))
    module, log = cu.CUmodule(), ctypes.create_string_buffer(256)
    options = (ctypes.c_int * 2)(cu.CU_JIT_ERROR_LOG_BUFFER, cu.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
    settings = (ctypes.c_void_p * 2)(ctypes.addressof(log), len(log))
    show(native("cuModuleLoadDataEx", out(module), image_file("ptx").read_bytes(), 2, options, settings))
    show([log.value, settings[1] or 0])
    show(cu.cuModuleUnload(module))
    code(cu.cuModuleLoad(b"/no/such/file.ptx"))
    show(native("cuModuleLoadData", out(module), None))
    show(cu.cuModuleUnload(0))
    code(cu.cuModuleGetLoadingMode())


def no_image():
    start()
    code(cu.cuModuleLoadData(b"no image\0"))
    code(cu.cuModuleLoadData(b"\1\2\3\4" + bytes(64)))


def functions():
    start()
    module = load()
    first = code(cu.cuModuleGetFunction(module, b"add"))
    show(cu.cuModuleGetFunction(module, b"add"))
    show(cu.cuModuleGetFunction(module, b"absent"))
    show(cu.cuModuleGetFunction(module, b"counter"))
    show(cu.cuModuleGetFunction(module, b"overloaded"))
    show(cu.cuModuleGetFunction(module, b""))
    show(cu.cuModuleGetFunction(0, b"add"))
    show(cu.cuFuncGetName(first))
    show(cu.cuFuncGetModule(first))
    show(cu.cuModuleGetFunctionCount(module))
    for index in range(10):
        show(cu.cuFuncGetParamInfo(kernel("odd"), index), index)


def names():
    start()
    lowered = image_file("names").read_text().split()
    for expression, name in zip(EXPRESSIONS, lowered, strict=True):
        show(name, expression.decode())
    module, integers, floats = load(), on_device([1, 2, 3, 4]), on_device([1.5, 2.5], np.float32)
    ok(launch(kernel(lowered[0], module), integers, block=(4, 1, 1)))
    ok(launch(kernel(lowered[1], module), floats, block=(2, 1, 1)))
    show([read(integers), read(floats, 2, np.float32)])
    value, _ = code(cu.cuModuleGetGlobal(module, lowered[2].encode()))
    show(read(value, 1))
    ok(cu.cuMemsetD32(value, 12, 1))
    ok(launch(kernel(lowered[3], module), integers))
    ok(launch(kernel("_Z10overloadedPi", module), integers + 4))
    ok(launch(kernel("_Z10overloadedPii", module), integers + 8, ctypes.c_int(2)))
    show(read(integers))


def variables():
    start()
    module, values = load(), on_device([0] * 4)
    for name in (b"counter", b"zeroes", b"table"):
        address, size = code(cu.cuModuleGetGlobal(module, name), name.decode())
        show(read(address, size // 4))
    show(cu.cuModuleGetGlobal(module, b"absent"))
    show(cu.cuModuleGetGlobal(module, b"add"))
    show(native("cuModuleGetGlobal_v2", None, ctypes.c_size_t(), module, b"table"))
    table, zeroes = (int(ok(cu.cuModuleGetGlobal(module, name))[0]) for name in (b"table", b"zeroes"))
    host = np.arange(64, dtype=np.int32)
    show(cu.cuMemcpyHtoD(table + 4, host.ctypes.data + 4, 8))
    show(cu.cuMemsetD32(zeroes, 100, 4))
    ok(launch(kernel("look_up", module), values, block=(4, 1, 1)))
    show(read(values))
    ok(launch(kernel("count_up", module), zeroes))
    show(read(zeroes))
    show(cu.cuPointerGetAttribute(cu.CU_POINTER_ATTRIBUTE_MEMORY_TYPE, zeroes))
    show(cu.cuMemcpyHtoD(zeroes, host.ctypes.data, 20))
    show(cu.cuMemFree(zeroes))


def a_managed_variable():
    start()
    module = load()
    address, _ = code(cu.cuModuleGetGlobal(module, b"shared_with_host"))
    ok(launch(kernel("add_to_managed", module)))
    show(read(address, 1))
    show(on_host(address, 1))


def each_load_has_its_own_variables():
    start()
    first, second = load(), load()
    show([_count(kernel("count_up", module)) for module in (first, first, second, first)])
    show(cu.cuModuleUnload(first))
    show([_count(kernel("count_up", module)) for module in (second, load())])


def libraries():
    ok(cu.cuInit(0))
    library = code(cu.cuLibraryLoadData(image_file("cubin").read_bytes(), [], [], 0, [], [], 0))
    count_up = code(cu.cuLibraryGetKernel(library, b"count_up"))
    code(cu.cuKernelGetFunction(count_up))
    start()
    show(cu.cuLibraryGetKernel(library, b"absent"))
    show(cu.cuKernelGetName(count_up))
    show(cu.cuKernelGetParamInfo(count_up, 0))
    show(_count(code(cu.cuKernelGetFunction(count_up))))
    show(_count(cu.CUfunction(int(count_up))))
    show(_count(kernel("count_up", code(cu.cuLibraryGetModule(library)))))
    counter, size = code(cu.cuLibraryGetGlobal(library, b"counter"))
    show([read(counter, 1), size])
    show(cu.cuLibraryGetGlobal(library, b"absent"))
    show(cu.cuLibraryGetKernelCount(library))
    dynamic = cu.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
    show(cu.cuKernelSetAttribute(dynamic, 65536, count_up, 0))
    show(cu.cuKernelGetAttribute(dynamic, count_up, 0))
    show(cu.cuLibraryUnload(library))
    from_file = code(cu.cuLibraryLoadFromFile(bytes(image_file("ptx")), [], [], 0, [], [], 0))
    show(_count(ok(cu.cuKernelGetFunction(ok(cu.cuLibraryGetKernel(from_file, b"count_up"))))))


def attributes():
    start()
    for name in ("add", "rotate", "bounded"):
        function = kernel(name)
        show(_attribute(function, "MAX_THREADS_PER_BLOCK"), name)
        show(_attribute(function, "SHARED_SIZE_BYTES"), name)
        show(_attribute(function, "MAX_DYNAMIC_SHARED_SIZE_BYTES"), name)
    for name in ("LOCAL_SIZE_BYTES", "PTX_VERSION", "BINARY_VERSION", "PREFERRED_SHARED_MEMORY_CARVEOUT"):
        show(_attribute(function, name), name)
    for name in ("NUM_REGS", "CONST_SIZE_BYTES", "CACHE_MODE_CA", "REQUIRED_CLUSTER_WIDTH"):
        code(_attribute(function, name), name)
    show(native("cuFuncGetAttribute", ctypes.c_int(), 999, function))
    show(_attribute(0, "NUM_REGS"))
    carveout = cu.CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT
    show(cu.cuFuncSetAttribute(function, carveout, 50))
    show(cu.cuFuncGetAttribute(carveout, function))
    show(cu.cuFuncSetAttribute(function, carveout, 101))
    show(cu.cuFuncSetAttribute(function, cu.CU_FUNC_ATTRIBUTE_NUM_REGS, 32))
    show(cu.cuFuncSetCacheConfig(function, cu.CU_FUNC_CACHE_PREFER_L1))


def occupancy():
    start()
    function = kernel("add")
    show(cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(function, 256, 0))
    show(cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(function, 2048, 0))
    show(cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(function, 256, 1 << 20))
    code(cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(function, 0, 0))
    code(cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(0, 256, 0))
    code(cu.cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(function, 256, 0, 0))
    grid, block = ctypes.c_int(), ctypes.c_int()
    for name, limit in (("add", 0), ("add", 128), ("bounded", 0)):
        status = native("cuOccupancyMaxPotentialBlockSize", grid, block, kernel(name), None, 0, limit)
        show((*status, block.value), f"{name} {limit}")
