import ctypes

from observing import code, cu, native, ok, show, start

# What every card of compute capability 9.0 has.
FIXED = """
    MAX_THREADS_PER_BLOCK MAX_BLOCK_DIM_X MAX_BLOCK_DIM_Y MAX_BLOCK_DIM_Z MAX_GRID_DIM_X MAX_GRID_DIM_Y
    MAX_GRID_DIM_Z MAX_SHARED_MEMORY_PER_BLOCK MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
    MAX_SHARED_MEMORY_PER_MULTIPROCESSOR RESERVED_SHARED_MEMORY_PER_BLOCK TOTAL_CONSTANT_MEMORY WARP_SIZE
    MAX_PITCH MAX_REGISTERS_PER_BLOCK MAX_REGISTERS_PER_MULTIPROCESSOR MAX_THREADS_PER_MULTIPROCESSOR
    MAX_BLOCKS_PER_MULTIPROCESSOR COMPUTE_CAPABILITY_MAJOR COMPUTE_CAPABILITY_MINOR TEXTURE_ALIGNMENT
    INTEGRATED CAN_MAP_HOST_MEMORY COMPUTE_MODE CONCURRENT_KERNELS UNIFIED_ADDRESSING MANAGED_MEMORY
    CONCURRENT_MANAGED_ACCESS STREAM_PRIORITIES_SUPPORTED MEMORY_POOLS_SUPPORTED HOST_REGISTER_SUPPORTED
    VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM KERNEL_EXEC_TIMEOUT
    COOPERATIVE_LAUNCH CLUSTER_LAUNCH
""".split()  # noqa: SIM905


def queries():
    ok(cu.cuInit(0))
    show(ok(cu.cuDriverGetVersion()) >= 12000)
    show(ok(cu.cuDeviceGetCount()) >= 1)
    show(int(ok(cu.cuDeviceGet(0))))
    code(cu.cuDeviceGet(99))
    code(cu.cuDeviceGet(-1))
    show(native("cuDeviceGetCount", None))
    show(native("cuDriverGetVersion", None))
    code(cu.cuDeviceGetName(64, 0))
    code(cu.cuDeviceGetName(64, 99))
    short = ctypes.create_string_buffer(b"#" * 8)
    show(native("cuDeviceGetName", short, 4, 0))
    show([len(short.value), short.raw[4:8]])
    show(ok(cu.cuDeviceTotalMem(0)) > 1 << 28)
    code(cu.cuDeviceTotalMem(99))
    code(cu.cuDeviceGetUuid(0))
    bus = code(cu.cuDeviceGetPCIBusId(32, 0))
    show(int(ok(cu.cuDeviceGetByPCIBusId(bus.split(b"\0")[0]))))
    show(cu.cuDeviceCanAccessPeer(0, 0))
    major, minor = ctypes.c_int(), ctypes.c_int()
    show(native("cuDeviceComputeCapability", major, minor, 0))
    show([major.value, minor.value])


def attributes():
    ok(cu.cuInit(0))
    for name in FIXED:
        attribute = getattr(cu, f"CU_DEVICE_ATTRIBUTE_{name}")
        show(cu.cuDeviceGetAttribute(attribute, 0), name)
    value = ctypes.c_int()
    show([number for number in range(1, 136) if int(native("cuDeviceGetAttribute", value, number, 0)[0])])
    show(native("cuDeviceGetAttribute", value, 0, 0))
    show(native("cuDeviceGetAttribute", value, 9999, 0))
    show(native("cuDeviceGetAttribute", None, 1, 0))
    show(cu.cuDeviceGetAttribute(cu.CU_DEVICE_ATTRIBUTE_WARP_SIZE, 99))


def free_memory():
    start()
    free, total = ok(cu.cuMemGetInfo())
    show(0 < free <= total == ok(cu.cuDeviceTotalMem(0)))
