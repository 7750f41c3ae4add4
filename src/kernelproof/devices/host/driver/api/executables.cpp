// Instantiating, updating and launching graphs.
#include "api.h"

namespace {

struct InstantiateOptions {
    u64 flags;
    cudaStream_t upload_stream;
    cudaGraphNode_t failed_node;
    int result;
};

}  // namespace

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

KP_API cuGraphInstantiate_v2(cudaGraphExec_t* executable, cudaGraph_t graph, cudaGraphNode_t*, char*, size_t) {
    return cuGraphInstantiateWithFlags(executable, graph, 0);
}
KP_ALIAS(cuGraphInstantiate, cuGraphInstantiate_v2)

KP_API cuGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphNode_t* failed,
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
