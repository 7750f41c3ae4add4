import ctypes

from observing import MIB, add, allocate, code, create_stream, cu, filled, native, ok, read, show, start


def _create(device=0):
    properties = filled(
        cu.CUmemPoolProps(),
        allocType=cu.CU_MEM_ALLOCATION_TYPE_PINNED,
        location__type=cu.CU_MEM_LOCATION_TYPE_DEVICE,
        location__id=device,
    )
    return cu.cuMemPoolCreate(properties)


def _attribute(pool, name):
    value = ctypes.c_uint64()
    return *native("cuMemPoolGetAttribute", pool, getattr(cu, f"CU_MEMPOOL_ATTR_{name}"), value), value.value


def _set(pool, name, value):
    return native(
        "cuMemPoolSetAttribute", pool, getattr(cu, f"CU_MEMPOOL_ATTR_{name}"), ctypes.c_uint64(value)
    )


def the_default_pool():
    start()
    stream = create_stream()
    default = code(cu.cuDeviceGetDefaultMemPool(0))
    show(cu.cuDeviceGetMemPool(0))
    code(cu.cuDeviceGetDefaultMemPool(99))
    values = code(cu.cuMemAllocAsync(16, stream))
    ok(cu.cuMemsetD32Async(values, 1, 4, stream))
    ok(add(values, 10, stream=stream))
    show(read(values))
    show(_attribute(default, "USED_MEM_CURRENT"))
    show(cu.cuMemFreeAsync(int(values) + 4, stream))
    show(cu.cuMemFreeAsync(values, stream))
    ok(cu.cuStreamSynchronize(stream))
    show(cu.cuMemFreeAsync(values, stream))
    show(_attribute(default, "USED_MEM_CURRENT"))
    show(cu.cuMemAllocAsync(0, stream))
    show(cu.cuMemAllocAsync(1 << 50, stream))
    show(cu.cuMemFreeAsync(0, stream))
    show(cu.cuMemFree(ok(cu.cuMemAllocAsync(16, stream))))
    show(cu.cuMemFreeAsync(allocate(16), stream))
    show(cu.cuMemPoolDestroy(default))


def a_pool_of_ones_own():
    start()
    stream, default = create_stream(), ok(cu.cuDeviceGetDefaultMemPool(0))  # noqa: F841
    code(_create(device=99))
    code(cu.cuMemPoolCreate(cu.CUmemPoolProps()))
    pool = code(_create())
    for name in (
        "RELEASE_THRESHOLD",
        "REUSE_ALLOW_OPPORTUNISTIC",
        "USED_MEM_CURRENT",
        "RESERVED_MEM_CURRENT",
    ):
        show(_attribute(pool, name), name)
    show(_set(pool, "RELEASE_THRESHOLD", MIB))
    show(_attribute(pool, "RELEASE_THRESHOLD"))
    show(_set(pool, "REUSE_ALLOW_OPPORTUNISTIC", 0))
    show(_attribute(pool, "REUSE_ALLOW_OPPORTUNISTIC"))
    show(_set(pool, "USED_MEM_CURRENT", 0))
    first = code(cu.cuMemAllocFromPoolAsync(MIB, pool, stream))
    owner = ctypes.c_uint64()
    show((*native("cuPointerGetAttribute", owner, cu.CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, first), 0))
    show(owner.value == int(pool))
    show(cu.cuDeviceSetMemPool(0, pool))
    show(cu.cuDeviceGetMemPool(0))
    second = ok(cu.cuMemAllocAsync(MIB, stream))
    show(_attribute(pool, "USED_MEM_CURRENT"))
    show(_attribute(pool, "RESERVED_MEM_CURRENT")[1] >= 2 * MIB)
    ok(cu.cuMemFreeAsync(second, stream))
    ok(cu.cuStreamSynchronize(stream))
    show(_attribute(pool, "USED_MEM_CURRENT"))
    show(_attribute(pool, "USED_MEM_HIGH"))
    show(_set(pool, "USED_MEM_HIGH", 1))
    show(_set(pool, "USED_MEM_HIGH", 0))
    show(cu.cuMemPoolTrimTo(pool, 0))
    show(cu.cuMemPoolDestroy(pool))
    show(cu.cuDeviceGetMemPool(0))
    ok(cu.cuMemsetD32Async(first, 3, 4, stream))
    show(read(first))
    show(cu.cuMemFreeAsync(first, stream))
