import ctypes
import os

from observing import (
    add,
    allocate,
    code,
    create_context,
    cu,
    image_file,
    in_a_thread,
    kernel,
    launch,
    load,
    native,
    ok,
    on_device,
    read,
    show,
    start,
)


def _calls_that_need_a_context():
    code(cu.cuCtxGetDevice())
    code(cu.cuCtxSynchronize())
    code(cu.cuCtxGetFlags())
    code(cu.cuCtxGetLimit(cu.CU_LIMIT_STACK_SIZE))
    code(cu.cuCtxGetStreamPriorityRange())
    code(cu.cuMemAlloc(16))
    code(cu.cuMemAllocHost(16))
    code(cu.cuMemAllocManaged(16, 1))
    code(cu.cuMemAllocAsync(16, 0))
    code(cu.cuMemGetInfo())
    code(cu.cuMemFree(0))
    code(cu.cuStreamCreate(0))
    code(cu.cuStreamSynchronize(0))
    code(cu.cuStreamQuery(0))
    code(cu.cuStreamIsCapturing(0))
    code(cu.cuEventCreate(0))
    code(cu.cuGraphCreate(0))
    code(cu.cuMemAddressReserve(1 << 21, 0, 0, 0))
    code(cu.cuModuleLoadData(image_file("cubin").read_bytes()))


def before_init():
    code(cu.cuDriverGetVersion())
    show(cu.cuGetErrorName(cu.CUDA_ERROR_NOT_INITIALIZED))
    code(cu.cuDeviceGetCount())
    code(cu.cuDeviceGet(0))
    code(cu.cuDeviceGetAttribute(cu.CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0))
    code(cu.cuDevicePrimaryCtxRetain(0))
    code(cu.cuDevicePrimaryCtxGetState(0))
    code(cu.cuCtxGetCurrent())
    code(cu.cuCtxSetCurrent(0))
    code(create_context())
    _calls_that_need_a_context()
    show(cu.cuInit(1))
    show(cu.cuInit(0))
    show(cu.cuInit(0))


def no_current_context():
    ok(cu.cuInit(0))
    show(cu.cuCtxGetCurrent())
    show(cu.cuCtxPopCurrent())
    show(cu.cuCtxSetCurrent(0))
    show(cu.cuCtxPushCurrent(0))
    show(native("cuCtxDestroy_v2", None))
    _calls_that_need_a_context()


def handles_with_no_current_context():
    primary = start()
    values, nothing = on_device([1, 2, 3, 4]), kernel("nothing")
    stream, event, module = ok(cu.cuStreamCreate(0)), ok(cu.cuEventCreate(0)), load()
    host = (ctypes.c_int * 4)()
    ok(cu.cuCtxSetCurrent(0))
    show(launch(nothing))
    show(launch(nothing, stream=stream))
    show(cu.cuMemcpyDtoH(ctypes.addressof(host), values, 16))
    show(cu.cuMemsetD8(values, 0, 16))
    show(cu.cuMemsetD8Async(values, 0, 16, stream))
    show(cu.cuMemcpyDtoHAsync(ctypes.addressof(host), values, 16, stream))
    show(cu.cuEventRecord(event, stream))
    show(cu.cuStreamSynchronize(stream))
    show(cu.cuStreamQuery(stream))
    show(cu.cuStreamIsCapturing(stream))
    show(cu.cuEventSynchronize(event))
    show(cu.cuEventQuery(event))
    show(cu.cuStreamGetCtx(stream))
    show(cu.cuPointerGetAttribute(cu.CU_POINTER_ATTRIBUTE_MEMORY_TYPE, values))
    code(cu.cuModuleGetFunction(module, b"add"))
    code(cu.cuFuncGetAttribute(cu.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, nothing))
    show(cu.cuEventDestroy(event))
    show(cu.cuStreamDestroy(stream))
    show(cu.cuMemFree(values))
    show(cu.cuModuleUnload(module))
    show(cu.cuCtxSetCurrent(primary))


def the_stack():
    ok(cu.cuInit(0))
    first = code(create_context())
    second = code(create_context(cu.CU_CTX_SCHED_BLOCKING_SYNC))
    show(cu.cuCtxGetCurrent())
    show(cu.cuCtxGetFlags())
    show(cu.cuCtxGetDevice())
    show(ok(cu.cuCtxGetId(first)) != ok(cu.cuCtxGetId(second)))
    code(cu.cuCtxGetApiVersion(first))
    show(cu.cuCtxPushCurrent(first))
    show(cu.cuCtxPushCurrent(first))
    show(cu.cuCtxSetCurrent(second))
    for _ in range(5):
        show(cu.cuCtxPopCurrent())
    ok(cu.cuCtxPushCurrent(first))
    ok(cu.cuCtxPushCurrent(second))
    show(cu.cuCtxSetCurrent(0))
    show(cu.cuCtxGetCurrent())
    ok(cu.cuCtxPushCurrent(second))
    show(cu.cuCtxDestroy(second))
    show(cu.cuCtxGetCurrent())
    code(create_context(device=99))
    code(create_context(flags=0x7FFFFFFF))


def destroyed():
    primary = start()
    kept = on_device([1, 2, 3, 4])
    own = ok(create_context())
    lost = allocate(16)
    show(cu.cuPointerGetAttribute(cu.CU_POINTER_ATTRIBUTE_CONTEXT, lost))
    show(read(kept))
    show(cu.cuCtxDestroy(own))
    show(cu.cuCtxGetCurrent())
    show(cu.cuMemGetAddressRange(lost))
    show(cu.cuMemFree(lost))
    show(read(kept))
    show(cu.cuCtxDestroy(primary))


def destroyed_by_another_thread():
    ok(cu.cuInit(0))
    own = ok(create_context())
    in_a_thread(lambda: show(cu.cuCtxDestroy(own)))
    show(cu.cuCtxGetCurrent())
    _calls_that_need_a_context()
    show(cu.cuCtxPopCurrent())


def a_kernel_of_another_context():
    start()
    nothing, stream = kernel("nothing"), ok(cu.cuStreamCreate(0))
    event = ok(cu.cuEventCreate(0))
    ok(create_context())
    show(launch(nothing))
    show(launch(nothing, stream=stream))
    show(launch(kernel("nothing", load()), stream=stream))
    show(cu.cuEventRecord(event, 0))
    show(cu.cuEventRecord(event, stream))
    show(cu.cuStreamWaitEvent(0, event, 0))
    library = ok(cu.cuLibraryLoadData(image_file("cubin").read_bytes(), [], [], 0, [], [], 0))
    anywhere = cu.CUfunction(int(ok(cu.cuLibraryGetKernel(library, b"nothing"))))
    show([launch(anywhere)[0], launch(anywhere, stream=stream)[0]])


def threads():
    primary = start()
    values = on_device([1, 2, 3, 4])

    def work(primary=primary):
        show(cu.cuCtxGetCurrent())
        code(cu.cuMemAlloc(16))
        show(cu.cuCtxSetCurrent(primary))
        show(add(values, 10))
        show(cu.cuCtxPopCurrent())

    in_a_thread(work)
    show(cu.cuCtxGetCurrent())
    show(read(values))


def fork_after_init():
    start()
    values = on_device([1, 2, 3, 4])
    if os.fork() == 0:
        code(cu.cuInit(0))
        code(cu.cuDeviceGetCount())
        code(cu.cuCtxGetCurrent())
        code(cu.cuMemAlloc(16))
        code(cu.cuCtxSynchronize())
        os._exit(0)
    show(os.wait()[1])
    show(read(values))


def the_primary_context():
    ok(cu.cuInit(0))
    show(cu.cuDevicePrimaryCtxGetState(0))
    show(cu.cuDevicePrimaryCtxRelease(0))
    show(cu.cuDevicePrimaryCtxReset(0))
    show(cu.cuDevicePrimaryCtxSetFlags(0, cu.CU_CTX_SCHED_YIELD))
    show(cu.cuDevicePrimaryCtxSetFlags(0, 0x7FFFFFFF))
    code(cu.cuDevicePrimaryCtxRetain(99))
    primary = code(cu.cuDevicePrimaryCtxRetain(0))
    show(cu.cuDevicePrimaryCtxRetain(0))
    show(cu.cuCtxGetCurrent())
    show(cu.cuDevicePrimaryCtxGetState(0))
    show(cu.cuDevicePrimaryCtxSetFlags(0, cu.CU_CTX_SCHED_SPIN))
    ok(cu.cuCtxSetCurrent(primary))
    show(cu.cuCtxGetFlags())
    values = on_device([1, 2, 3, 4])
    show(cu.cuDevicePrimaryCtxRelease(0))
    show(read(values))
    show(cu.cuDevicePrimaryCtxRelease(0))
    show(cu.cuDevicePrimaryCtxGetState(0))
    show(cu.cuCtxGetCurrent())
    code(cu.cuMemAlloc(16))
    show(cu.cuDevicePrimaryCtxRelease(0))
    show(cu.cuDevicePrimaryCtxRetain(0))
    show(cu.cuMemGetAddressRange(values))
    code(cu.cuMemAlloc(16))


def a_reset():
    primary = start()
    values = allocate(16)
    show(cu.cuDevicePrimaryCtxReset(0))
    show(cu.cuDevicePrimaryCtxGetState(0))
    show(cu.cuCtxGetCurrent())
    code(cu.cuCtxSynchronize())
    show(cu.cuCtxSetCurrent(primary))
    show(cu.cuDevicePrimaryCtxRetain(0))
    show(cu.cuMemFree(values))
    show(read(on_device([5, 6, 7, 8])))
    for _ in range(3):
        show(cu.cuDevicePrimaryCtxRelease(0))


def settings():
    start()
    show(cu.cuCtxGetLimit(cu.CU_LIMIT_STACK_SIZE))
    show(cu.cuCtxSetLimit(cu.CU_LIMIT_STACK_SIZE, 4096))
    show(cu.cuCtxGetLimit(cu.CU_LIMIT_STACK_SIZE))
    show(cu.cuCtxGetLimit(cu.CU_LIMIT_MALLOC_HEAP_SIZE))
    show(cu.cuCtxSetLimit(cu.CU_LIMIT_MALLOC_HEAP_SIZE, 16 << 20))
    show(cu.cuCtxGetLimit(cu.CU_LIMIT_MALLOC_HEAP_SIZE))
    code(cu.cuCtxGetLimit(cu.CU_LIMIT_PRINTF_FIFO_SIZE))
    show(native("cuCtxSetLimit", 99, 1))
    show(cu.cuCtxGetCacheConfig())
    show(cu.cuCtxSetCacheConfig(cu.CU_FUNC_CACHE_PREFER_SHARED))
    show(cu.cuCtxGetCacheConfig())
    show(cu.cuCtxGetStreamPriorityRange())
    show(cu.cuCtxSetFlags(cu.CU_CTX_SCHED_BLOCKING_SYNC))
    show(cu.cuCtxGetFlags())
    show(cu.cuCtxEnablePeerAccess(ok(cu.cuCtxGetCurrent()), 0))
    show(cu.cuProfilerStart())
    show(cu.cuProfilerStop())
