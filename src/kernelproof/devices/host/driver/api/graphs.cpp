// Graphs, captured or built node by node.
#include "api.h"

namespace {

using Node = cudaGraphNode_t;

struct HostCall {
    cudaHostFn_t function;
    void* data;
};

struct InstantiateOptions {
    u64 flags;
    cudaStream_t upload_stream;
    Node failed_node;
    int result;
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
core::NodeWork work_of(const HostCall* call) {
    return [=](cudaStream_t stream) {
        return require(call && call->function) ?:
                   core::call_host(stream, [kept = *call] { kept.function(kept.data); }, true);
    };
}

}  // namespace

// Some take a context last, which makes no difference here.
#define KP_NODES(kind, Work)                                                                           \
    KP_API cuGraphAdd##kind##Node(Node* node, cudaGraph_t graph, const Node* earlier, size_t count,    \
                                  const Work* work) {                                                  \
        return by_handle([&] { return core::add_node(node, graph, earlier, count, work_of(work)); });  \
    }                                                                                                  \
    KP_API cuGraphExec##kind##NodeSetParams(cudaGraphExec_t executable, Node node, const Work* work) { \
        return by_handle([&] { return core::replace_node(executable, node, work_of(work)); });         \
    }
KP_NODES(Kernel, KernelCall)
KP_NODES(Memcpy, Copy3D)
KP_NODES(Memset, Memset)
KP_NODES(Host, HostCall)
KP_ALIAS(cuGraphAddKernelNode_v2, cuGraphAddKernelNode)
KP_ALIAS(cuGraphExecKernelNodeSetParams_v2, cuGraphExecKernelNodeSetParams)

KP_API cuGraphAddEmptyNode(Node* node, cudaGraph_t graph, const Node* earlier, size_t count) {
    return by_handle([&] { return core::add_node(node, graph, earlier, count, [](auto) { return cudaSuccess; }); });
}

KP_API cuGraphCreate(cudaGraph_t* graph, unsigned flags) {
    return by_handle([&] { return require(!flags) ?: core::create_graph(graph); });
}

KP_API cuGraphGetNodes(cudaGraph_t graph, Node* nodes, size_t* count) {
    return by_handle([&] { return core::list_nodes(graph, nodes, count); });
}

KP_API cuGraphNodeGetType(Node node, cudaGraphNodeType* type) {
    return by_handle([&] { return core::type_of(node, type); });
}
KP_API cuGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
    return by_handle([&] { return core::clone_graph(clone, graph); });
}
KP_API cuGraphDestroy(cudaGraph_t graph) { return by_handle([&] { return core::destroy_graph(graph); }); }

// Uploading and priorities change only the time that a graph takes.
KP_API cuGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, u64 flags) {
    constexpr u64 launched_by_kernels = 4, all_flags = 15;
    return in_context([&] {
        if (flags & launched_by_kernels) return core::not_supported("graphs that kernels launch");
        return require(flags <= all_flags) ?:
               core::instantiate(executable, graph, flags & cudaGraphInstantiateFlagAutoFreeOnLaunch);
    });
}

KP_API cuGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph, InstantiateOptions* options) {
    const Error error = require(options) ?: cuGraphInstantiateWithFlags(executable, graph, options->flags);
    if (options) options->failed_node = nullptr, options->result = error != cudaSuccess;
    return error;
}

KP_API cuGraphInstantiate_v2(cudaGraphExec_t* executable, cudaGraph_t graph, Node*, char*, size_t) {
    return cuGraphInstantiateWithFlags(executable, graph, 0);
}
KP_ALIAS(cuGraphInstantiate, cuGraphInstantiate_v2)

KP_API cuGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, Node* failed,
                         cudaGraphExecUpdateResult* result) {
    return by_handle(
        [&] { return give(failed, nullptr), require(result) ?: core::update(executable, graph, *result); });
}

KP_API cuGraphExecUpdate_v2(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* info) {
    return give(info, cudaGraphExecUpdateResultInfo{}) ?: cuGraphExecUpdate(executable, graph, nullptr, &info->result);
}

KP_API cuGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
    core::StreamFacts facts;
    return on_stream(stream,
                     [&](auto own) { return core::check_executable(executable) ?: core::describe_stream(own, facts); });
}

KP_API cuGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    return on_stream(stream, [&](auto own) { return core::replay(executable, own); });
}

KP_API cuGraphExecDestroy(cudaGraphExec_t executable) {
    return by_handle([&] { return core::destroy_executable(executable); });
}
