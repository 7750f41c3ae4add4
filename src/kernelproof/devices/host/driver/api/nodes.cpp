// The kinds of node that a graph can be built from.
#include "api.h"

namespace {

// The second version of a kernel's parameters may name a library's kernel in place of a function.
struct LibraryCall {
    KernelCall call;
    struct KernelTag* kernel;
};

struct HostCall {
    cudaHostFn_t function;
    void* data;
};

core::NodeWork work_of(const Copy3D* copy) {
    return [=](cudaStream_t stream) { return submit_copy(copy, stream); };
}
core::NodeWork work_of(const Memset* memset) {
    return [=](cudaStream_t stream) { return require(memset) ?: submit_memset(*memset, stream); };
}
core::NodeWork work_of(const KernelCall* call) {
    return [=](cudaStream_t stream) { return require(call) ?: submit_kernel(*call, stream); };
}
core::NodeWork work_of(const LibraryCall* given) {
    return [=](cudaStream_t stream) {
        if (!given) return cudaErrorInvalidValue;
        KernelCall call = given->call;
        call.kernel = call.kernel ?: given->kernel;
        return submit_kernel(call, stream);
    };
}
core::NodeWork work_of(const HostCall* call) {
    return [=](cudaStream_t stream) {
        return require(call && call->function) ?:
                   core::call_host(stream, [kept = *call] { kept.function(kept.data); }, true);
    };
}

Error add_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* earlier, size_t count,
               core::NodeWork work, const void* caller = __builtin_return_address(0)) {
    const auto add = [&] { return core::add_node(node, graph, {earlier, earlier + count}, work); };
    return by_handle([&] { return require(earlier || !count) ?: add(); }, caller);
}

}  // namespace

// Some take a context last, which makes no difference here.
#define KP_NODES(kind, Work, suffix)                                                                             \
    KP_API cuGraphAdd##kind##Node##suffix(cudaGraphNode_t* node, cudaGraph_t graph,                              \
                                          const cudaGraphNode_t* earlier, size_t count, const Work* work) {      \
        return add_node(node, graph, earlier, count, work_of(work));                                             \
    }                                                                                                            \
    KP_API cuGraph##kind##NodeSetParams##suffix(cudaGraphNode_t node, const Work* work) {                        \
        return by_handle([&] { return core::replace_node(node, work_of(work)); });                               \
    }                                                                                                            \
    KP_API cuGraphExec##kind##NodeSetParams##suffix(cudaGraphExec_t executable, cudaGraphNode_t node,            \
                                                    const Work* work) {                                          \
        return by_handle([&] { return core::replace_node(executable, node, work_of(work)); });                   \
    }
KP_NODES(Kernel, KernelCall, )
KP_NODES(Kernel, LibraryCall, _v2)
KP_NODES(Memcpy, Copy3D, )
KP_NODES(Memset, Memset, )
KP_NODES(Host, HostCall, )

KP_API cuGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* earlier, size_t count) {
    return add_node(node, graph, earlier, count, [](auto) { return cudaSuccess; });
}

KP_API cuGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* earlier, size_t count,
                                cudaGraph_t child) {
    return add_node(node, graph, earlier, count, [=](auto stream) { return core::submit_child(child, stream); });
}

KP_API cuGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* earlier, size_t count,
                                 cudaEvent_t event) {
    return add_node(node, graph, earlier, count, [=](auto own) { return core::record_external_event(event, own); });
}

KP_API cuGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* earlier, size_t count,
                               cudaEvent_t event) {
    return add_node(node, graph, earlier, count, [=](auto own) { return core::wait_for_external_event(own, event); });
}

KP_API cuGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
    return by_handle([&] { return core::type_of(node, type); });
}

KP_API cuGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned is_enabled) {
    return by_handle([&] { return core::enable_node(executable, node, is_enabled); });
}

KP_API cuGraphDestroyNode(cudaGraphNode_t node) { return by_handle([&] { return core::destroy_node(node); }); }
