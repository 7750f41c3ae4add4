import ctypes

import numpy as np
from mappings import PAGE, access_at, allow, create, map_and_allow, properties, reserve
from observing import add, allocate, code, cu, native, ok, read, show, start


def granularity():
    start()
    show(cu.cuMemGetAllocationGranularity(properties(), cu.CU_MEM_ALLOC_GRANULARITY_MINIMUM))
    show(cu.cuMemGetAllocationGranularity(properties(), cu.CU_MEM_ALLOC_GRANULARITY_RECOMMENDED))
    code(cu.cuMemCreate(0, properties(), 0))
    code(cu.cuMemCreate(4096, properties(), 0))
    code(cu.cuMemCreate(PAGE, properties(), 1))
    code(cu.cuMemCreate(PAGE, properties(location__id=99), 0))
    code(cu.cuMemCreate(PAGE, cu.CUmemAllocationProp(), 0))
    code(cu.cuMemCreate(1 << 44, properties(), 0))
    given = code(cu.cuMemGetAllocationPropertiesFromHandle(create()))
    show([int(given.type), int(given.location.type), given.location.id])


def reservations():
    start()
    code(cu.cuMemAddressReserve(0, 0, 0, 0))
    code(cu.cuMemAddressReserve(100, 0, 0, 0))
    code(cu.cuMemAddressReserve(4096, 0, 0, 0))
    code(cu.cuMemAddressReserve(PAGE, 3, 0, 0))
    code(cu.cuMemAddressReserve(PAGE, 0, 0, 1))
    code(cu.cuMemAddressReserve(1 << 60, 0, 0, 0))
    show(reserve(PAGE) % PAGE)
    show(int(ok(cu.cuMemAddressReserve(PAGE, 1 << 30, 0, 0))) % (1 << 30))
    terabyte = reserve(1 << 40)
    show(cu.cuMemGetAddressRange(terabyte))
    show(cu.cuPointerGetAttribute(cu.CU_POINTER_ATTRIBUTE_MEMORY_TYPE, terabyte))
    show(cu.cuMemsetD8(terabyte, 0, 16))
    show(cu.cuMemFree(terabyte))
    show(cu.cuMemAddressFree(terabyte, PAGE))
    show(cu.cuMemAddressFree(terabyte + PAGE, (1 << 40) - PAGE))
    show(cu.cuMemAddressFree(terabyte, 1 << 40))
    show(cu.cuMemAddressFree(terabyte, 1 << 40))


def a_life():
    start()
    base, handle = reserve(4 * PAGE), create()
    mapped = base + PAGE
    show(cu.cuMemMap(mapped, PAGE, 0, handle, 0))
    show(access_at(mapped))
    show(allow(mapped, PAGE))
    show(access_at(mapped))
    show(cu.cuMemsetD32(mapped, 1, 4))
    show(add(mapped, 10))
    show(read(mapped))
    show(cu.cuMemGetAddressRange(mapped + 8))
    for name in ("MEMORY_TYPE", "RANGE_START_ADDR", "RANGE_SIZE", "MAPPED", "CONTEXT", "DEVICE_ORDINAL"):
        value, attribute = ctypes.c_uint64(), getattr(cu, f"CU_POINTER_ATTRIBUTE_{name}")
        show((*native("cuPointerGetAttribute", value, attribute, mapped + 8), value.value), name)
    retained = code(cu.cuMemRetainAllocationHandle(mapped + 8))
    show(int(retained) == int(handle))
    show(cu.cuMemRelease(retained))
    show(cu.cuMemRelease(handle))
    show(read(mapped))
    show(allow(mapped, PAGE, "READ"))
    show(access_at(mapped))
    show(read(mapped))
    show(cu.cuMemAddressFree(base, 4 * PAGE))
    show(cu.cuMemUnmap(mapped, PAGE))
    show(access_at(mapped))
    show(cu.cuMemsetD32(mapped, 1, 4))
    show(cu.cuMemAddressFree(base, 4 * PAGE))


def one_handle_mapped_twice():
    start()
    first, second, handle = reserve(PAGE), reserve(PAGE), create()
    map_and_allow(first, handle)
    map_and_allow(second, handle)
    ok(cu.cuMemsetD32(first, 1, 4))
    ok(add(second, 10))
    show(read(first))
    ok(cu.cuMemUnmap(first, PAGE))
    ok(cu.cuMemUnmap(second, PAGE))
    show(cu.cuMemMap(first, PAGE, 0, handle, 0))
    show(access_at(first))
    ok(allow(first, PAGE))
    show(read(first))


def adjacent_mappings():
    start()
    base = reserve(4 * PAGE)
    seam = base + PAGE
    ok(cu.cuMemMap(base, PAGE, 0, create(), 0))
    ok(cu.cuMemMap(seam, PAGE, 0, create(), 0))
    show(allow(base, 2 * PAGE))
    host = np.arange(4, dtype=np.int32)
    show(cu.cuMemcpyHtoD(seam - 8, host.ctypes.data, 16))
    show(add(seam - 8, 10))
    show(read(seam - 8))
    show(cu.cuMemsetD32(seam - 4, 5, 2))
    other = allocate(16)
    show(cu.cuMemcpyDtoD(other, seam - 8, 16))
    show(read(other))
    show(cu.cuMemGetAddressRange(seam + 8))
    show(cu.cuMemcpyHtoD(seam + PAGE - 8, host.ctypes.data, 16))
    show(cu.cuMemUnmap(base, 2 * PAGE))
    show(cu.cuMemAddressFree(base, 4 * PAGE))


def wrong_mappings():
    start()
    base, handle = reserve(16 * PAGE), create(2 * PAGE)
    show(cu.cuMemMap(base, 0, 0, handle, 0))
    show(cu.cuMemMap(base + 4096, 2 * PAGE, 0, handle, 0))
    show(cu.cuMemMap(base, 4096, 0, handle, 0))
    show(cu.cuMemMap(base, 2 * PAGE, 0, handle, 1))
    show(cu.cuMemMap(base + 4 * PAGE, 3 * PAGE, 0, handle, 0))
    show(cu.cuMemMap(base + 8 * PAGE, PAGE, 0, handle, 0))
    show(cu.cuMemMap(base + 10 * PAGE, PAGE, PAGE, handle, 0))
    show(cu.cuMemMap(allocate(2 * PAGE), 2 * PAGE, 0, handle, 0))
    show(allow(base, 2 * PAGE))
    show(cu.cuMemUnmap(base, 2 * PAGE))
    show(cu.cuMemMap(base, 2 * PAGE, 0, handle, 0))
    show(cu.cuMemMap(base, 2 * PAGE, 0, handle, 0))
    show(cu.cuMemMap(base + PAGE, 2 * PAGE, 0, handle, 0))
    show(allow(base, 3 * PAGE))
    show(allow(base, PAGE))
    show(allow(base, 4096))
    show(allow(base, 0))
    show(cu.cuMemFree(base))
    show(cu.cuMemUnmap(base, PAGE))
    show(cu.cuMemUnmap(base + PAGE, PAGE))
    show(cu.cuMemUnmap(base, 0))
    show(cu.cuMemUnmap(base, 3 * PAGE))
    show(cu.cuMemUnmap(allocate(PAGE), PAGE))
    code(cu.cuMemRetainAllocationHandle(allocate(16)))
    show(cu.cuMemRelease(0))


def copies_without_access():
    start()
    base, host = reserve(PAGE), np.arange(4, dtype=np.int32)
    ok(cu.cuMemMap(base, PAGE, 0, create(), 0))
    show(cu.cuMemcpyHtoD(base, host.ctypes.data, 16))
    show(cu.cuMemcpyDtoH(host.ctypes.data, base, 16))
    show(cu.cuMemsetD8(base, 0, 16))
    show(cu.cuCtxSynchronize())


def copies_into_read_only_memory():
    start()
    base, host = reserve(PAGE), np.arange(4, dtype=np.int32)
    map_and_allow(base, create())
    ok(allow(base, PAGE, "READ"))
    show(cu.cuMemcpyHtoD(base, host.ctypes.data, 16))
    show(cu.cuCtxSynchronize())
