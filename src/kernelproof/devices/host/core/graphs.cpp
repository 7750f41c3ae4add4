// Captured graphs. Like CUDA's, they hold arguments by value and keep no memory alive.
#include "streams.h"

namespace kp::core {
namespace {

struct Executable {
    Graph graph;
    bool frees_on_launch;
};

auto& graphs() { return lasting<Handles<cudaGraph_t, Graph>>(); }
auto& executables() { return lasting<Handles<cudaGraphExec_t, Executable>>(); }

}  // namespace

cudaGraph_t add_graph(Graph graph) { return graphs().add(std::move(graph)); }

void forget_graphs() {
    graphs().items.clear();
    executables().items.clear();
}

Error list_nodes(cudaGraph_t handle, cudaGraphNode_t* nodes, size_t* count) {
    Graph* graph = graphs().find(handle);
    if (!graph || !count) return cudaErrorInvalidValue;
    const size_t size = graph->nodes.size();
    for (size_t number = 0; nodes && number < *count; ++number)
        nodes[number] = number < size ? reinterpret_cast<cudaGraphNode_t>(&graph->nodes[number]) : nullptr;
    if (!nodes || size < *count) *count = size;
    return cudaSuccess;
}

cudaGraphNodeType type_of(cudaGraphNode_t node) { return reinterpret_cast<Node*>(node)->type; }

Error clone_graph(cudaGraph_t* clone, cudaGraph_t handle) {
    const Graph* graph = graphs().find(handle);
    if (!graph || !clone) return cudaErrorInvalidValue;
    if (!graph->allocations.empty()) return cudaErrorNotSupported;  // As in CUDA.
    *clone = add_graph(*graph);
    return cudaSuccess;
}

Error destroy_graph(cudaGraph_t graph) { return graphs().items.erase(graph) ? cudaSuccess : cudaErrorInvalidValue; }

Error instantiate(cudaGraphExec_t* executable, cudaGraph_t handle, bool frees_on_launch) {
    const Graph* graph = graphs().find(handle);
    if (!graph || !executable) return cudaErrorInvalidValue;
    *executable = executables().add({*graph, frees_on_launch});
    return cudaSuccess;
}

Error update(cudaGraphExec_t executable_handle, cudaGraph_t handle, cudaGraphExecUpdateResult& result) {
    Executable* executable = executables().find(executable_handle);
    const Graph* graph = graphs().find(handle);
    result = cudaGraphExecUpdateError;
    if (!executable || !graph) return cudaErrorInvalidValue;
    const std::vector<Node>&before = executable->graph.nodes, &after = graph->nodes;
    result = before.size() == after.size() ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorTopologyChanged;
    for (size_t number = 0; !result && number < after.size(); ++number)
        if (before[number].type != after[number].type) result = cudaGraphExecUpdateErrorNodeTypeChanged;
    if (result) return cudaErrorGraphExecUpdateFailure;
    executable->graph = *graph;
    return cudaSuccess;
}

Error replay(cudaGraphExec_t handle, cudaStream_t stream_handle) {
    Stream* stream;
    const Executable* executable = executables().find(handle);
    if (!executable) {
        if (const auto& failed = streams().failed)
            report_fault("failed capture", "a graph is launched" + Trace::here().at() + ", but the call" +
                                               failed->spoiled.at() + " broke the rules of its capture");
        else
            remark("the launch of a graph that is destroyed, or was never instantiated, was refused");
        return cudaErrorInvalidValue;
    }
    if (const Error error = stream_for_work(stream_handle, stream)) return error;
    if (stream->capture) return stream->capture->invalidate(cudaErrorStreamCaptureUnsupported);
    for (Allocation* allocation : executable->graph.allocations) {
        if (allocation->is_live && !executable->frees_on_launch) return cudaErrorInvalidValue;
        if (allocation->is_live) memory().retire(*allocation, Trace::here());
    }
    for (const Node& node : executable->graph.nodes)
        if (!sticky) node.work();
    return cudaSuccess;
}

Error check_executable(cudaGraphExec_t handle) {
    return executables().find(handle) ? cudaSuccess : cudaErrorInvalidValue;
}

Error destroy_executable(cudaGraphExec_t handle) {
    return executables().items.erase(handle) ? cudaSuccess : cudaErrorInvalidValue;
}

}  // namespace kp::core
