import ctypes

from observing import (
    Arguments,
    add,
    code,
    create_stream,
    cu,
    in_a_thread,
    kernel,
    native,
    ok,
    on_device,
    on_host,
    read,
    show,
    start,
)

HOST_FUNCTION = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)


def _address(function):
    return ctypes.cast(function, ctypes.c_void_p).value


def properties():
    primary = start()  # noqa: F841
    for flags in (0, 1):
        show(cu.cuStreamGetFlags(code(cu.cuStreamCreate(flags), flags)))
    code(cu.cuStreamCreate(2))
    show(native("cuStreamCreate", None, 0))
    for priority in (0, -2, -100, 100):
        show(cu.cuStreamGetPriority(ok(cu.cuStreamCreateWithPriority(0, priority))), priority)
    stream = create_stream()
    show(ok(cu.cuStreamGetId(stream)) != ok(cu.cuStreamGetId(create_stream())))
    for name, each in (("own", stream), ("null", 0), ("legacy", 1), ("per thread", 2)):
        show(cu.cuStreamGetFlags(each), name)
        show(cu.cuStreamGetPriority(each), name)
        show(cu.cuStreamGetCtx(each), name)
        show(cu.cuStreamSynchronize(each), name)
        show(cu.cuStreamQuery(each), name)
    show(cu.cuStreamDestroy(stream))
    show(cu.cuStreamDestroy(0))


def order():
    start()
    values, first, second = on_device([1, 2, 3, 4]), create_stream(1), create_stream(1)
    event = ok(cu.cuEventCreate(cu.CU_EVENT_DISABLE_TIMING))
    show(cu.cuStreamWaitEvent(second, event, 0))
    ok(add(values, 10, stream=first))
    show(cu.cuEventRecord(event, first))
    show(cu.cuStreamWaitEvent(second, event, 0))
    show(cu.cuStreamWaitEvent(second, event, 8))
    show(cu.cuStreamWaitEvent(second, 0, 0))
    ok(add(values, 100, stream=second))
    show(cu.cuEventDestroy(event))
    show(cu.cuStreamDestroy(second))
    show(read(values))


def events():
    start()
    for flags in (0, 1, 2, 3, 4, 8):
        code(cu.cuEventCreate(flags), flags)
    early, late, untimed = (ok(cu.cuEventCreate(flags)) for flags in (0, 1, 2))
    show(cu.cuEventQuery(early))
    show(cu.cuEventSynchronize(early))
    code(cu.cuEventElapsedTime(early, late))
    show(cu.cuEventRecord(early, 0))
    show(cu.cuEventRecordWithFlags(late, 0, 0))
    show(cu.cuEventRecordWithFlags(late, 0, 1))
    show(cu.cuEventRecordWithFlags(late, 0, 8))
    show(cu.cuEventRecord(untimed, 0))
    show(cu.cuEventSynchronize(untimed))
    show(cu.cuEventQuery(late))
    show(ok(cu.cuEventElapsedTime(early, late)) >= 0)
    show(cu.cuEventElapsedTime(early, early))
    code(cu.cuEventElapsedTime(early, untimed))
    show(cu.cuEventRecord(0, 0))
    show(cu.cuEventQuery(0))
    show(cu.cuEventDestroy(0))


def host_functions():
    start()
    stream, pinned, seen = create_stream(), ok(cu.cuMemAllocHost(16)), []
    on_host(pinned)[:] = [1, 2, 3, 4]
    function = HOST_FUNCTION(lambda data: seen.append([data, *on_host(pinned)]))
    callback = CALLBACK(lambda its, status, data: seen.append([its == int(stream), status, data]))
    ok(add(pinned, 10, stream=stream))
    show(native("cuLaunchHostFunc", stream, _address(function), 7))
    ok(add(pinned, 100, stream=stream))
    show(native("cuStreamAddCallback", stream, _address(callback), 8, 0))
    show(native("cuStreamAddCallback", stream, _address(callback), 8, 1))
    show(native("cuLaunchHostFunc", stream, None, 7))
    ok(native("cuStreamSynchronize", stream))
    show(seen)


def a_call_from_a_host_function():
    start()
    seen = []
    function = HOST_FUNCTION(lambda _: seen.append(cu.cuMemAlloc(16)[0]))
    ok(native("cuLaunchHostFunc", 0, _address(function), 0))
    ok(native("cuCtxSynchronize"))
    show(seen)


def the_per_thread_stream():
    primary, values = start(), on_device([1, 2, 3, 4])
    arguments = Arguments(values, ctypes.c_int(4), ctypes.c_int(10))
    show(native("cuLaunchKernel_ptsz", kernel("add"), 1, 1, 1, 4, 1, 1, 0, None, arguments, None))
    show(native("cuMemsetD32_v2_ptds", values, 0, 1))
    show(native("cuStreamSynchronize_ptsz", None))
    show(read(values))
    show(native("cuStreamBeginCapture_v2_ptsz", None, cu.CU_STREAM_CAPTURE_MODE_RELAXED))
    show(cu.cuStreamIsCapturing(cu.CU_STREAM_PER_THREAD))

    def elsewhere():
        ok(cu.cuCtxSetCurrent(primary))
        show(cu.cuStreamIsCapturing(cu.CU_STREAM_PER_THREAD))

    in_a_thread(elsewhere)
    show(native("cuLaunchKernel_ptsz", kernel("add"), 1, 1, 1, 4, 1, 1, 0, None, arguments, None))
    graph = code(cu.cuStreamEndCapture(cu.CU_STREAM_PER_THREAD))
    show(read(values))
    show(cu.cuGraphLaunch(ok(cu.cuGraphInstantiate(graph, 0)), cu.CU_STREAM_PER_THREAD))
    show(read(values))


def values_in_memory():
    start()
    stream, values = create_stream(), on_device([0] * 4)
    show(cu.cuStreamWriteValue32(stream, values, 5, 0))
    show(cu.cuStreamWriteValue64(stream, values + 8, 6, 0))
    show(read(values))
