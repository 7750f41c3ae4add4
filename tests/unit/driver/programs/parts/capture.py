import ctypes

from mappings import PAGE, mapped
from observing import (
    add,
    allocate,
    code,
    create_stream,
    cu,
    edges_of,
    in_a_thread,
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

GLOBAL, LOCAL, RELAXED = (
    getattr(cu, f"CU_STREAM_CAPTURE_MODE_{name}") for name in ("GLOBAL", "THREAD_LOCAL", "RELAXED")
)


def _calls(stream):
    """What a program might do while it captures `stream`."""
    other, event, done = create_stream(1), ok(cu.cuEventCreate(0)), ok(cu.cuEventCreate(0))
    values, nothing, host = allocate(16), kernel("nothing"), (ctypes.c_int * 4)()
    spare, pinned = [allocate(16) for _ in range(8)], [ok(cu.cuMemAllocHost(16)) for _ in range(8)]
    pooled, mappings = [ok(cu.cuMemAllocAsync(16, other)) for _ in range(2)], [mapped()]
    graph, module = ok(cu.cuGraphCreate(0)), load()
    ok(cu.cuGraphAddEmptyNode(graph, [], 0))
    executable = ok(cu.cuGraphInstantiate(graph, 0))
    ok(cu.cuEventRecord(done, other))
    ok(launch(nothing))
    ok(cu.cuCtxSynchronize())

    def after_recording(call):
        return lambda: (ok(cu.cuEventRecord(event, stream)), call(event))[1]

    return {
        "synchronise it": lambda: cu.cuStreamSynchronize(stream),
        "query it": lambda: cu.cuStreamQuery(stream),
        "synchronise the context": cu.cuCtxSynchronize,
        "synchronise another stream": lambda: cu.cuStreamSynchronize(other),
        "query another stream": lambda: cu.cuStreamQuery(other),
        "synchronise the legacy stream": lambda: cu.cuStreamSynchronize(0),
        "synchronise a captured event": after_recording(cu.cuEventSynchronize),
        "query a captured event": after_recording(cu.cuEventQuery),
        "synchronise another event": lambda: cu.cuEventSynchronize(done),
        "query another event": lambda: cu.cuEventQuery(done),
        "wait for another event": lambda: cu.cuStreamWaitEvent(stream, done, 0),
        "allocate": lambda: cu.cuMemAlloc(16),
        "free": lambda: cu.cuMemFree(spare.pop()),
        "allocate pinned": lambda: cu.cuMemAllocHost(16),
        "free pinned": lambda: cu.cuMemFreeHost(pinned.pop()),
        "allocate managed": lambda: cu.cuMemAllocManaged(16, 1),
        "allocate in another stream": lambda: cu.cuMemAllocAsync(16, other),
        "free in another stream": lambda: cu.cuMemFreeAsync(pooled.pop(), other),
        "free older memory in it": lambda: cu.cuMemFreeAsync(pooled.pop(), stream),
        "map virtual memory": lambda: (cu.CUDA_SUCCESS, mapped()),
        "unmap virtual memory": lambda: cu.cuMemUnmap(mappings.pop(), PAGE),
        "launch a graph in it": lambda: cu.cuGraphLaunch(executable, stream),
        "instantiate a graph": lambda: cu.cuGraphInstantiate(graph, 0),
        "unload a module": lambda: cu.cuModuleUnload(module),
        "reserve addresses": lambda: cu.cuMemAddressReserve(1 << 21, 0, 0, 0),
        "ask for free memory": cu.cuMemGetInfo,
        "copy up": lambda: cu.cuMemcpyHtoD(values, ctypes.addressof(host), 16),
        "copy down": lambda: cu.cuMemcpyDtoH(ctypes.addressof(host), values, 16),
        "copy up in it": lambda: cu.cuMemcpyHtoDAsync(values, ctypes.addressof(host), 16, stream),
        "copy too much in it": lambda: cu.cuMemcpyHtoDAsync(values, ctypes.addressof(host), 17, stream),
        "memset": lambda: cu.cuMemsetD8(values, 0, 16),
        "launch in the legacy stream": lambda: launch(nothing),
        "launch in another stream": lambda: launch(nothing, stream=other),
        "launch too many threads": lambda: launch(nothing, block=(1025, 1, 1), stream=stream),
        "create a stream": lambda: cu.cuStreamCreate(0),
        "load a module": lambda: (cu.CUDA_SUCCESS, load()),
        "begin again": lambda: cu.cuStreamBeginCapture(stream, GLOBAL),
    }


def _try_each(mode, flags=1, run=lambda attempt: attempt(), only=None):
    """Prints the call's code, the capture's status after it, and the code of ending the capture."""
    stream = create_stream(flags)
    for name, call in _calls(stream).items():
        if only is None or name in only:
            ok(cu.cuStreamBeginCapture(stream, mode))
            codes = []
            run(lambda codes=codes, call=call: codes.append(call()[0]))
            codes += [ok(cu.cuStreamIsCapturing(stream)), cu.cuStreamEndCapture(stream)[0]]
            show(codes, name)


def _from_another_thread(mode):
    primary = start()

    def run(attempt):
        in_a_thread(lambda: (ok(cu.cuCtxSetCurrent(primary)), attempt()))

    only = ("synchronise it", "synchronise the context", "synchronise another stream", "query another event")
    _try_each(mode, run=run, only=(*only, "allocate", "free", "copy down"))


def global_mode():
    start()
    _try_each(GLOBAL)


def thread_local_mode():
    start()
    _try_each(LOCAL, only=("synchronise it", "synchronise another stream", "allocate", "free"))


def relaxed_mode():
    start()
    _try_each(RELAXED)


def a_blocking_stream():
    start()
    only = ("synchronise the legacy stream", "copy up", "copy down", "memset", "launch in the legacy stream")
    _try_each(RELAXED, flags=0, only=only)


def global_mode_from_another_thread():
    _from_another_thread(GLOBAL)


def thread_local_mode_from_another_thread():
    _from_another_thread(LOCAL)


def a_thread_that_relaxes():
    start()
    show(cu.cuThreadExchangeStreamCaptureMode(RELAXED))
    _try_each(GLOBAL, only=("synchronise it", "allocate"))
    show(cu.cuThreadExchangeStreamCaptureMode(GLOBAL))


def beginning_and_ending():
    primary, stream, other = start(), create_stream(), create_stream()
    show(cu.cuStreamBeginCapture(0, GLOBAL))
    show(native("cuStreamBeginCapture_v2", stream, 7))
    code(cu.cuStreamEndCapture(stream))
    show(cu.cuStreamIsCapturing(stream))
    for mode in (GLOBAL, RELAXED):
        ok(cu.cuStreamBeginCapture(stream, mode))
        show(cu.cuStreamIsCapturing(0), mode)
        code(cu.cuStreamEndCapture(other), mode)
        in_a_thread(lambda: (ok(cu.cuCtxSetCurrent(primary)), code(cu.cuStreamEndCapture(stream))))
        show(cu.cuStreamIsCapturing(stream), mode)
        code(cu.cuStreamEndCapture(stream), mode)


def after_invalidation():
    start()
    stream, values = create_stream(), on_device([1, 2, 3, 4])
    ok(cu.cuStreamBeginCapture(stream, GLOBAL))
    ok(add(values, 10, stream=stream))
    show(cu.cuStreamSynchronize(stream))
    show(add(values, 10, stream=stream))
    show(cu.cuMemsetD8Async(values, 0, 16, stream))
    code(cu.cuStreamEndCapture(stream))
    show(cu.cuStreamIsCapturing(stream))
    show(add(values, 100, stream=stream))
    show(read(values))


def forks_and_joins():
    start()
    stream, side, values = create_stream(), create_stream(), on_device([1, 2, 3, 4])
    fork, join = ok(cu.cuEventCreate(2)), ok(cu.cuEventCreate(2))

    def information(each):
        status, identity = ctypes.c_int(), ctypes.c_uint64()
        ok(native("cuStreamGetCaptureInfo_v2", each, status, identity, None, None, None))
        return status.value, identity.value

    for joins in (False, True):
        ok(cu.cuStreamBeginCapture(stream, GLOBAL))
        ok(cu.cuEventRecord(fork, stream))
        ok(cu.cuStreamWaitEvent(side, fork, 0))
        show([information(side)[0], information(side) == information(stream)])
        ok(add(values, 10, stream=side))
        if joins:
            ok(cu.cuEventRecord(join, side))
            ok(cu.cuStreamWaitEvent(stream, join, 0))
            ok(add(values, 100, stream=stream))
        graph = code(cu.cuStreamEndCapture(stream), joins)
        show(cu.cuStreamIsCapturing(side))
    show(cu.cuGraphLaunch(ok(cu.cuGraphInstantiate(graph, 0)), side))
    show(read(values))


def edges():
    start()
    stream, side, values, event = create_stream(), create_stream(), allocate(16), ok(cu.cuEventCreate(2))

    def front():
        status, graph, nodes, count = ctypes.c_int(), cu.CUgraph(), ctypes.c_void_p(), ctypes.c_size_t()
        ok(native("cuStreamGetCaptureInfo_v2", stream, status, None, out(graph), nodes, count))
        return graph, (ctypes.c_uint64 * count.value).from_address(nodes.value or 0)[:]

    def follow(later, earlier):
        ok(cu.cuEventRecord(event, earlier))
        ok(cu.cuStreamWaitEvent(later, event, 0))

    show(native("cuStreamUpdateCaptureDependencies", stream, None, 0, 1))
    ok(cu.cuStreamBeginCapture(stream, GLOBAL))
    show(len(front()[1]))
    ok(cu.cuMemsetD32Async(values, 1, 4, stream))
    follow(side, stream)
    ok(add(values, 10, count=2, stream=stream))
    ok(add(values + 8, 20, count=2, stream=side))
    follow(stream, side)
    graph, ends = front()
    show(len(ends))
    empty = code(cu.cuGraphAddEmptyNode(graph, [cu.CUgraphNode(end) for end in ends], len(ends)))
    show(native("cuStreamUpdateCaptureDependencies", stream, out(empty), 1, 1))
    follow(side, stream)
    ok(add(values, 100, stream=side))
    follow(stream, side)
    show(len(front()[1]))
    ok(add(values, 1000, stream=stream))
    show(cu.cuStreamEndCapture(stream))
    show(edges_of(graph))
    show(cu.cuEventQuery(event))
    ok(cu.cuGraphLaunch(ok(cu.cuGraphInstantiate(graph, 0)), stream))
    show(read(values))


def external_events():
    start()
    stream, before, after = create_stream(), ok(cu.cuEventCreate(0)), ok(cu.cuEventCreate(0))
    ok(cu.cuEventRecord(before, stream))
    show(cu.cuStreamWaitEvent(stream, before, 1))
    ok(cu.cuStreamBeginCapture(stream, GLOBAL))
    show(cu.cuStreamWaitEvent(stream, before, 1))
    show(cu.cuEventRecordWithFlags(after, stream, 1))
    graph = code(cu.cuStreamEndCapture(stream))
    show([ok(cu.cuGraphNodeGetType(node)) for node in ok(cu.cuGraphGetNodes(graph, 2))[0]])
    ok(cu.cuGraphLaunch(ok(cu.cuGraphInstantiate(graph, 0)), stream))
    show(cu.cuEventSynchronize(after))
    code(cu.cuEventElapsedTime(before, after))


def replay():
    start()
    stream, values, pinned = create_stream(), allocate(16), ok(cu.cuMemAllocHost(32))
    ok(cu.cuStreamBeginCapture(stream, GLOBAL))
    ok(cu.cuMemcpyHtoDAsync(values, pinned, 16, stream))
    ok(cu.cuMemsetD32Async(values, 0, 1, stream))
    ok(add(values, 10, stream=stream))
    ok(cu.cuMemcpyDtoHAsync(pinned + 16, values, 16, stream))
    graph = code(cu.cuStreamEndCapture(stream))
    nodes, _ = ok(cu.cuGraphGetNodes(graph, ok(cu.cuGraphGetNodes(graph, 0))[1]))
    show([ok(cu.cuGraphNodeGetType(node)) for node in nodes])
    executable = code(cu.cuGraphInstantiate(graph, 0))
    show(cu.cuGraphDestroy(graph))
    show(cu.cuGraphUpload(executable, stream))
    for first in (1, 5):
        on_host(pinned)[:] = range(first, first + 4)
        show(cu.cuGraphLaunch(executable, stream))
        ok(cu.cuStreamSynchronize(stream))
        show(on_host(pinned + 16))
    show(cu.cuGraphExecDestroy(executable))


def allocations_in_a_graph():
    start()
    stream, values = create_stream(), on_device([0] * 4)
    for frees, flags in ((True, 0), (False, 0), (False, 1)):
        ok(cu.cuStreamBeginCapture(stream, GLOBAL))
        scratch = code(cu.cuMemAllocAsync(16, stream))
        ok(cu.cuMemsetD32Async(scratch, 1 + frees + 2 * flags, 4, stream))
        ok(cu.cuMemcpyDtoDAsync(values, scratch, 16, stream))
        if frees:
            show(cu.cuMemFreeAsync(scratch, stream))
        executable = code(cu.cuGraphInstantiate(ok(cu.cuStreamEndCapture(stream)), flags), flags)
        show(cu.cuGraphLaunch(executable, stream))
        show(cu.cuGraphLaunch(executable, stream))
        show(read(values))
        if not frees:
            show(cu.cuMemFree(scratch))
