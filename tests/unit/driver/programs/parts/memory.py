import ctypes
import mmap

from observing import MIB, add, allocate, code, cu, native, ok, on_device, on_host, read, show, start

ATTRIBUTES = """
    CONTEXT MEMORY_TYPE DEVICE_POINTER HOST_POINTER IS_MANAGED DEVICE_ORDINAL RANGE_START_ADDR RANGE_SIZE
    MAPPED
""".split()  # noqa: SIM905


def _describe(base):
    primary, inside = ok(cu.cuCtxGetCurrent()), base + 8  # noqa: F841
    numbers = [int(getattr(cu, f"CU_POINTER_ATTRIBUTE_{name}")) for name in ATTRIBUTES]
    for name, number in zip(ATTRIBUTES, numbers, strict=True):
        value = ctypes.c_uint64()
        show((*native("cuPointerGetAttribute", value, number, inside), value.value), name)
    values = [ctypes.c_uint64() for _ in numbers]
    wanted = (ctypes.c_int * len(numbers))(*numbers)
    places = (ctypes.c_void_p * len(numbers))(*map(ctypes.addressof, values))
    show(native("cuPointerGetAttributes", len(numbers), wanted, places, inside))
    show([value.value for value in values])
    show(cu.cuMemGetAddressRange(inside))


def plain():
    start()
    show(cu.cuMemAlloc(0))
    show(cu.cuMemAlloc(1 << 50))
    show(native("cuMemAlloc_v2", None, 16))
    first, second = allocate(100), allocate(100)
    show([first % 256, second % 256])
    _describe(first)
    show(cu.cuMemGetAddressRange(first + 99))
    show(cu.cuMemGetAddressRange(first + 100))
    show(native("cuMemGetAddressRange_v2", None, None, first))
    identity = cu.CU_POINTER_ATTRIBUTE_BUFFER_ID
    show(ok(cu.cuPointerGetAttribute(identity, first)) != ok(cu.cuPointerGetAttribute(identity, second)))
    show(cu.cuPointerSetAttribute(1, cu.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, first))
    show(native("cuPointerGetAttribute", ctypes.c_uint64(), 999, first))
    show(cu.cuMemFree(0))
    show(cu.cuMemFree(first + 4))
    show(cu.cuMemFreeHost(first))
    show(cu.cuMemFree(first))
    show(cu.cuMemFree(first))
    show(cu.cuMemGetAddressRange(first))
    show(cu.cuPointerGetAttribute(cu.CU_POINTER_ATTRIBUTE_MEMORY_TYPE, first))


def unknown_to_cuda():
    start()
    host = (ctypes.c_int * 64)()
    _describe(ctypes.addressof(host))
    show(cu.cuMemFree(ctypes.addressof(host)))
    show(cu.cuMemFreeHost(ctypes.addressof(host)))
    show(cu.cuMemHostGetDevicePointer(ctypes.addressof(host), 0))
    show(cu.cuMemHostGetFlags(ctypes.addressof(host)))
    show(cu.cuMemHostUnregister(ctypes.addressof(host)))


def pitched():
    start()
    for width in (1, 512, 513):
        rows, pitch = ok(cu.cuMemAllocPitch(width, 3, 4))
        show([pitch, ok(cu.cuMemGetAddressRange(rows))[1]], width)
    for element in (0, 1, 2, 8, 16, 32):
        code(cu.cuMemAllocPitch(64, 3, element), element)
    code(cu.cuMemAllocPitch(0, 3, 4))
    code(cu.cuMemAllocPitch(64, 0, 4))


def pinned():
    start()
    host = code(cu.cuMemAllocHost(64))
    _describe(host)
    show(cu.cuMemHostGetDevicePointer(host, 0))
    show(cu.cuMemHostGetDevicePointer(host, 1))
    show(cu.cuMemHostGetFlags(host))
    on_host(host)[:] = [1, 2, 3, 4]
    ok(add(host, 10))
    ok(cu.cuCtxSynchronize())
    show(on_host(host))
    show(cu.cuMemHostRegister(host, 64, 0))
    show(cu.cuMemHostUnregister(host))
    show(cu.cuMemFreeHost(host + 4))
    show(cu.cuMemFreeHost(host))
    show(cu.cuMemFreeHost(host))
    show(cu.cuMemFreeHost(0))
    show(cu.cuMemAllocHost(0))
    show(cu.cuMemHostAlloc(0, 0))
    for flags in (0, 1, 2, 4, 7):
        show(cu.cuMemHostGetFlags(ok(cu.cuMemHostAlloc(64, flags))), flags)
    code(cu.cuMemHostAlloc(64, 0x100))
    show(cu.cuMemFree(ok(cu.cuMemAllocHost(64))))


def registered():
    start()
    pages = mmap.mmap(-1, 3 * 4096, mmap.MAP_PRIVATE)
    host = ctypes.addressof(ctypes.c_char.from_buffer(pages))
    show(cu.cuMemHostRegister(host, 0, 0))
    show(cu.cuMemHostRegister(0, 4096, 0))
    show(cu.cuMemHostRegister(host, 4096, 0x100))
    show(cu.cuMemHostRegister(host, 8192, cu.CU_MEMHOSTREGISTER_DEVICEMAP))
    show(cu.cuMemHostRegister(host, 8192, 0))
    show(cu.cuMemHostRegister(host + 4096, 8192, 0))
    _describe(host)
    on_host(host)[:] = [1, 2, 3, 4]
    ok(add(show(cu.cuMemHostGetDevicePointer(host, 0)), 10))
    ok(cu.cuCtxSynchronize())
    show(on_host(host))
    show(cu.cuMemFreeHost(host))
    show(cu.cuMemHostUnregister(host + 4096))
    show(cu.cuMemHostUnregister(host))
    show(cu.cuMemHostUnregister(host))
    show(on_host(host))
    show(cu.cuMemHostRegister(allocate(4096), 4096, 0))


def managed():
    start()
    both = int(code(cu.cuMemAllocManaged(MIB, cu.CU_MEM_ATTACH_GLOBAL)))
    _describe(both)
    on_host(both)[:] = [1, 2, 3, 4]
    show(native("cuMemPrefetchAsync", both, MIB, 0, 0))
    show(native("cuMemAdvise", both, MIB, cu.CU_MEM_ADVISE_SET_READ_MOSTLY, 0))
    show(native("cuMemPrefetchAsync", on_device([1]), 4, 0, 0))
    show(cu.cuStreamAttachMemAsync(ok(cu.cuStreamCreate(0)), both, 0, cu.CU_MEM_ATTACH_GLOBAL))
    ok(add(both, 10))
    show(read(both))
    show(on_host(both))
    show(cu.cuMemFree(both))
    code(cu.cuMemAllocManaged(0, cu.CU_MEM_ATTACH_GLOBAL))
    code(cu.cuMemAllocManaged(64, 0))
    code(cu.cuMemAllocManaged(64, cu.CU_MEM_ATTACH_HOST))
    code(cu.cuMemAllocManaged(64, cu.CU_MEM_ATTACH_SINGLE))


def stream_ordered():
    start()
    _describe(int(code(cu.cuMemAllocAsync(100, 0))))
