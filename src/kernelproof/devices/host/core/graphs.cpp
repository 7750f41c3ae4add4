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
auto& node_types() { return lasting<Handles<cudaGraphNode_t, cudaGraphNodeType>>(); }

Node* find_node(Graph& graph, cudaGraphNode_t handle) {
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node)
        if (node->handle == handle) return &*node;
    return nullptr;
}

// By a capture that no other call can notice. Work that does nothing gives an empty node.
Error record_node(const NodeWork& submit_work, Node& node) {
    const auto capture = std::make_shared<Capture>();
    const cudaStream_t stream = streams().made.add({{cudaStreamNonBlocking}, capture});
    const Error error = submit_work(stream);
    streams().made.items.erase(stream);
    const std::vector<Node>& parts = capture->graph.nodes;
    node = {parts.empty() ? cudaGraphNodeTypeEmpty : parts[0].type, [parts] {
                for (const Node& part : parts)
                    if (!sticky) part.work();
            }};
    return error;
}

}  // namespace

cudaGraph_t add_graph(Graph graph) {
    for (Node& node : graph.nodes) node.handle = node_types().add(node.type);
    return graphs().add(std::move(graph));
}

Error create_graph(cudaGraph_t* graph) {
    if (!graph) return cudaErrorInvalidValue;
    *graph = add_graph({});
    return cudaSuccess;
}

Error add_node(cudaGraphNode_t* added, cudaGraph_t handle, const cudaGraphNode_t* dependencies, size_t count,
               NodeWork work) {
    Graph* graph = graphs().find(handle);
    if (!graph || !added || (count && !dependencies)) return cudaErrorInvalidValue;
    for (size_t number = 0; number < count; ++number)
        if (!find_node(*graph, dependencies[number])) return cudaErrorInvalidValue;
    Node node;
    if (const Error error = record_node(work, node)) return error;
    *added = node.handle = node_types().add(node.type);
    graph->nodes.push_back(std::move(node));
    return cudaSuccess;
}

Error replace_node(cudaGraphExec_t executable_handle, cudaGraphNode_t handle, NodeWork work) {
    Executable* executable = executables().find(executable_handle);
    Node *before = executable ? find_node(executable->graph, handle) : nullptr, after;
    if (!before) return cudaErrorInvalidValue;
    if (const Error error = record_node(work, after)) return error;
    if (after.type != before->type) return cudaErrorInvalidValue;
    before->work = after.work;
    return cudaSuccess;
}

void forget_graphs() {
    graphs().items.clear();
    executables().items.clear();
}

Error list_nodes(cudaGraph_t handle, cudaGraphNode_t* nodes, size_t* count) {
    Graph* graph = graphs().find(handle);
    if (!graph || !count) return cudaErrorInvalidValue;
    const size_t size = graph->nodes.size();
    for (size_t number = 0; nodes && number < *count; ++number)
        nodes[number] = number < size ? graph->nodes[number].handle : nullptr;
    if (!nodes || size < *count) *count = size;
    return cudaSuccess;
}

Error type_of(cudaGraphNode_t node, cudaGraphNodeType* type) {
    const cudaGraphNodeType* known = node_types().find(node);
    if (!known || !type) return cudaErrorInvalidValue;
    *type = *known;
    return cudaSuccess;
}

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
    for (size_t number = 0; number < after.size(); ++number) executable->graph.nodes[number].work = after[number].work;
    executable->graph.allocations = graph->allocations;
    return cudaSuccess;
}

Error replay(cudaGraphExec_t handle, cudaStream_t stream_handle) {
    Stream* stream;
    const Executable* executable = executables().find(handle);
    if (!executable) {
        if (const auto& failed = streams().failed)
            refuse_call("failed capture", "a graph is launched" + Trace::here().at() + ", but the call" +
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
