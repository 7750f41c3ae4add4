import ctypes

from observing import (
    Arguments,
    add,
    code,
    create_stream,
    cu,
    edges_of,
    filled,
    kernel,
    native,
    ok,
    on_device,
    on_host,
    out,
    read,
    show,
    start,
)

HOST_FUNCTION = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_alive = []


def _kernel(values, value=0, name="add", block=4):
    _alive.append(Arguments(values, ctypes.c_int(4), ctypes.c_int(value)))
    sizes = {f"{what}Dim{axis}": 1 for what in ("grid", "block") for axis in "XYZ"} | {"blockDimX": block}
    return filled(cu.CUDA_KERNEL_NODE_PARAMS(), func=kernel(name), kernelParams=int(_alive[-1]), **sizes)


def _copy(to, source, size=16):
    sides = {"dstMemoryType": cu.CU_MEMORYTYPE_DEVICE, "srcMemoryType": cu.CU_MEMORYTYPE_DEVICE}
    extent = {"WidthInBytes": size, "Height": 1, "Depth": 1}
    return filled(cu.CUDA_MEMCPY3D(), dstDevice=to, srcDevice=source, **sides, **extent)


def _memset(to, value, width=4, element=4):
    return filled(
        cu.CUDA_MEMSET_NODE_PARAMS(), dst=to, value=value, elementSize=element, width=width, height=1
    )


def _add_kernel(graph, parameters, *after):
    return cu.cuGraphAddKernelNode(graph, list(after), len(after), parameters)


def _depend(graph, earlier, later):
    return native("cuGraphAddDependencies", graph, out(earlier), out(later), 1)


def _run(executable, values):
    ok(cu.cuGraphLaunch(executable, 0))
    return read(values)


def _instance(graph):
    return ok(cu.cuGraphInstantiate(graph, 0))


def _update(executable, graph):
    information = cu.CUgraphExecUpdateResultInfo()
    return *native("cuGraphExecUpdate_v2", executable, graph, out(information)), int(information.result)


def built_by_hand():
    context, seen = start(), []
    values, pinned, graph = on_device([0] * 4), ok(cu.cuMemAllocHost(16)), code(cu.cuGraphCreate(0))
    function = HOST_FUNCTION(lambda data: seen.append([data, *on_host(pinned)]))
    call = (ctypes.c_void_p * 2)(ctypes.cast(function, ctypes.c_void_p), 7)
    memset = code(cu.cuGraphAddMemsetNode(graph, [], 0, _memset(values, 3), context))
    addition = code(_add_kernel(graph, _kernel(values, 10), memset))
    _alive[-1].values[2].value = 1000  # The node has its own copy.
    empty = code(cu.cuGraphAddEmptyNode(graph, [memset, addition], 2))
    copy = code(cu.cuGraphAddMemcpyNode(graph, [empty], 1, _copy(pinned, values), context))
    host = cu.CUgraphNode()
    show(native("cuGraphAddHostNode", out(host), graph, out(copy), 1, call))
    show(cu.cuGraphGetNodes(graph, 5))
    show(cu.cuGraphGetRootNodes(graph, 1))
    show([ok(cu.cuGraphNodeGetType(node)) for node in (memset, addition, empty, copy, host)])
    count = ctypes.c_size_t()
    show((*native("cuGraphGetEdges", graph, None, None, count), count.value))
    show((*native("cuGraphNodeGetDependencies", empty, None, count), count.value))
    show((*native("cuGraphNodeGetDependentNodes", memset, None, count), count.value))
    executable = cu.CUgraphExec()
    show(native("cuGraphInstantiate_v2", out(executable), graph, None, None, 0))
    show(cu.cuGraphLaunch(executable, 0))
    ok(native("cuCtxSynchronize"))
    show(seen)


def edges_decide_the_order():
    start()
    values, graph = on_device([1, 2, 3, 4]), ok(cu.cuGraphCreate(0))
    doubling = ok(_add_kernel(graph, _kernel(values, name="twice")))
    addition = ok(_add_kernel(graph, _kernel(values, 10)))
    show(_depend(graph, addition, doubling))
    show(_depend(graph, addition, doubling))
    show(_depend(graph, addition, addition))
    show(_run(_instance(graph), values))
    clone = code(cu.cuGraphClone(graph))
    show(edges_of(clone))
    show(_depend(graph, doubling, addition))
    code(cu.cuGraphInstantiate(graph, 0))
    for _ in range(2):
        show(native("cuGraphRemoveDependencies", graph, out(addition), out(doubling), 1))
    show(edges_of(graph))
    show(cu.cuGraphDestroyNode(code(cu.cuGraphNodeFindInClone(doubling, clone))))
    show(_run(_instance(clone), values))


def wrong_nodes():
    context = start()
    values, graph, other = on_device([1, 2, 3, 4]), ok(cu.cuGraphCreate(0)), ok(cu.cuGraphCreate(0))
    code(cu.cuGraphCreate(1))
    show(_run(_instance(graph), values))
    foreign, own = ok(cu.cuGraphAddEmptyNode(other, [], 0)), ok(cu.cuGraphAddEmptyNode(graph, [], 0))
    code(_add_kernel(graph, _kernel(values), foreign))
    code(_add_kernel(graph, _kernel(values), own, own))
    code(_add_kernel(graph, _kernel(values, block=1025)))
    code(_add_kernel(graph, _kernel(values, block=0)))
    code(_add_kernel(graph, cu.CUDA_KERNEL_NODE_PARAMS()))
    code(cu.cuGraphAddMemcpyNode(graph, [], 0, _copy(values, on_device([0] * 8), 32), context))
    code(cu.cuGraphAddMemsetNode(graph, [], 0, _memset(values, 0, width=5), context))
    code(cu.cuGraphAddMemsetNode(graph, [], 0, _memset(values, 0, element=3), context))
    code(cu.cuGraphAddEmptyNode(0, [], 0))
    code(cu.cuGraphInstantiate(0, 0))
    code(cu.cuGraphInstantiate(graph, 1 << 20))
    show(cu.cuGraphLaunch(0, 0))
    show(cu.cuGraphDestroy(0))
    show(cu.cuGraphExecDestroy(0))


def new_parameters():
    context = start()
    first, second, result = on_device([1, 2, 3, 4]), on_device([5, 6, 7, 8]), on_device([0] * 4)
    graph = ok(cu.cuGraphCreate(0))
    copy = ok(cu.cuGraphAddMemcpyNode(graph, [], 0, _copy(result, first), context))
    memset = ok(cu.cuGraphAddMemsetNode(graph, [copy], 1, _memset(result, 0, width=1), context))
    addition = ok(_add_kernel(graph, _kernel(result, 10), memset))
    executable = _instance(graph)
    show(_run(executable, result))
    show(cu.cuGraphExecKernelNodeSetParams(executable, addition, _kernel(result, 100)))
    show(cu.cuGraphExecMemcpyNodeSetParams(executable, copy, _copy(result, second), context))
    show(cu.cuGraphExecMemsetNodeSetParams(executable, memset, _memset(result + 4, 1, width=1), context))
    show(_run(executable, result))
    show(cu.cuGraphExecKernelNodeSetParams(executable, addition, _kernel(result, name="twice", block=2)))
    show(_run(executable, result))
    show(_run(_instance(graph), result))
    show(cu.cuGraphKernelNodeSetParams(addition, _kernel(result, 20, block=3)))
    show(cu.cuGraphMemcpyNodeSetParams(copy, _copy(result, second)))
    show(cu.cuGraphMemsetNodeSetParams(memset, _memset(result, 2, width=1)))
    code(cu.cuGraphKernelNodeGetParams(addition))
    show(_run(executable, result))
    show(_run(_instance(graph), result))
    show(cu.cuGraphExecKernelNodeSetParams(executable, copy, _kernel(result)))
    show(cu.cuGraphExecKernelNodeSetParams(executable, addition, _kernel(result, block=1025)))
    late = ok(_add_kernel(graph, _kernel(result), addition))
    show(cu.cuGraphExecKernelNodeSetParams(executable, late, _kernel(result)))
    show(cu.cuGraphNodeSetEnabled(executable, addition, 0))
    show(_run(executable, result))


def updates():
    start()
    stream, values = create_stream(), on_device([1, 2, 3, 4])

    def captured(*steps):
        ok(cu.cuStreamBeginCapture(stream, cu.CU_STREAM_CAPTURE_MODE_GLOBAL))
        for step in steps:
            ok(add(values, step, stream=stream) if step else cu.cuMemsetD32Async(values, 0, 4, stream))
        return ok(cu.cuStreamEndCapture(stream))

    executable = _instance(captured(1, 2))
    show(_update(executable, captured(10, 20)))
    show(_run(executable, values))
    show(_update(executable, captured(100)))
    show(_update(executable, captured(100, 0)))
    apart = ok(cu.cuGraphCreate(0))
    for _ in range(2):
        ok(_add_kernel(apart, _kernel(values)))
    show(_update(executable, apart))
    show(_run(executable, values))


def children_and_events():
    start()
    values, child, graph = on_device([1, 2, 3, 4]), ok(cu.cuGraphCreate(0)), ok(cu.cuGraphCreate(0))
    ok(_add_kernel(child, _kernel(values, 10)))
    node = code(cu.cuGraphAddChildGraphNode(graph, [], 0, child))
    ok(cu.cuGraphDestroy(child))
    event = ok(cu.cuEventCreate(0))
    code(cu.cuGraphAddEventRecordNode(graph, [node], 1, event))
    parameters = cu.CUDA_GRAPH_INSTANTIATE_PARAMS()
    show(_run(code(cu.cuGraphInstantiateWithParams(graph, parameters)), values))
    show(cu.cuEventQuery(event))
