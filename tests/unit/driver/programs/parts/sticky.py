import ctypes

from observing import (
    add,
    code,
    create_stream,
    cu,
    image_file,
    in_a_thread,
    kernel,
    launch,
    ok,
    on_device,
    show,
    start,
)


def _after(fault):
    primary, stream, values = start(), create_stream(), on_device([1, 2, 3, 4])
    event, nothing, host = ok(cu.cuEventCreate(0)), kernel("nothing"), (ctypes.c_int * 4)()
    show(fault(values))
    show(cu.cuCtxSynchronize())
    show(cu.cuCtxSynchronize())
    return primary, stream, values, event, nothing, host


def an_illegal_address():
    primary, stream, values, event, nothing, host = _after(lambda _: add(16, 1))
    show(launch(nothing))
    show(cu.cuStreamSynchronize(stream))
    show(cu.cuStreamQuery(stream))
    show(cu.cuStreamIsCapturing(stream))
    show(cu.cuEventRecord(event, stream))
    show(cu.cuEventQuery(event))
    show(cu.cuMemcpyDtoH(ctypes.addressof(host), values, 16))
    show(cu.cuMemsetD8(values, 0, 16))
    code(cu.cuMemAlloc(16))
    code(cu.cuMemAllocHost(16))
    code(cu.cuMemGetInfo())
    code(cu.cuStreamCreate(0))
    code(cu.cuEventCreate(0))
    code(cu.cuModuleLoadData(image_file("cubin").read_bytes()))
    show(cu.cuMemFree(values))
    show(cu.cuEventDestroy(event))
    show(cu.cuStreamDestroy(stream))
    show(cu.cuInit(0))
    show(cu.cuCtxGetCurrent())
    code(cu.cuCtxGetDevice())
    show(cu.cuDeviceGetAttribute(cu.CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0))
    in_a_thread(lambda: (show(cu.cuCtxSetCurrent(primary)), show(cu.cuCtxSynchronize())))
    show(cu.cuDevicePrimaryCtxReset(0))
    code(cu.cuDevicePrimaryCtxRetain(0))
    code(cu.cuMemAlloc(16))


def a_misaligned_address():
    _after(lambda values: add(values + 1, 1, count=1))


def an_assertion():
    _after(lambda _: launch(kernel("assertion"), ctypes.c_int(0)))


def a_trap():
    _after(lambda _: launch(kernel("stop")))
