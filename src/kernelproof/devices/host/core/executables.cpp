// Instantiated graphs, and their replay.
#include "streams.h"

namespace kp::core {
namespace {

struct Executable {
    Graph graph;
    bool frees_on_launch;
    Nodes order;
    std::set<cudaGraphNode_t> disabled;

    void run() const {
        for (const cudaGraphNode_t node : order)
            if (!sticky && !disabled.count(node)) graph.nodes.at(node).work();
    }
};

auto& executables() { return lasting<Handles<cudaGraphExec_t, Executable>>(); }

Node* find_node(cudaGraphExec_t handle, cudaGraphNode_t node) {
    Executable* executable = executables().find(handle);
    return executable && executable->graph.nodes.count(node) ? &executable->graph.nodes.at(node) : nullptr;
}

// Of the nodes that may run, the oldest goes first. Those in a cycle are left out.
Nodes order_of(const Graph& graph) {
    std::map<cudaGraphNode_t, size_t> awaited;
    std::map<cudaGraphNode_t, Nodes> dependents;
    std::set<cudaGraphNode_t> ready;
    for (const auto& [handle, node] : graph.nodes) {
        if (!(awaited[handle] = node.dependencies.size())) ready.insert(handle);
        for (const cudaGraphNode_t dependency : node.dependencies) dependents[dependency].push_back(handle);
    }
    Nodes order;
    while (!ready.empty()) {
        order.push_back(ready.extract(ready.begin()).value());
        for (const cudaGraphNode_t dependent : dependents[order.back()])
            if (!--awaited[dependent]) ready.insert(dependent);
    }
    return order;
}

Error prepare(Executable& executable, cudaGraph_t handle) {
    const Graph* graph = find_graph(handle);
    if (!graph) return cudaErrorInvalidValue;
    executable.graph = *graph;
    executable.order = order_of(*graph);
    return executable.order.size() == graph->nodes.size() ? cudaSuccess : cudaErrorInvalidValue;
}

// For each node, the places of its dependencies in the order.
std::vector<std::set<size_t>> topology_of(const Executable& executable) {
    std::map<cudaGraphNode_t, size_t> places;
    std::vector<std::set<size_t>> topology;
    for (const cudaGraphNode_t node : executable.order) {
        places[node] = topology.size();
        topology.emplace_back();
        for (const auto dependency : executable.graph.nodes.at(node).dependencies)
            topology.back().insert(places[dependency]);
    }
    return topology;
}

}  // namespace

void forget_executables() { executables().items.clear(); }

Error instantiate(cudaGraphExec_t* handle, cudaGraph_t graph, bool frees_on_launch) {
    Executable executable = {{}, frees_on_launch};
    if (!handle) return cudaErrorInvalidValue;
    if (const Error error = unsafe_during_capture() ?: prepare(executable, graph)) return error;
    *handle = executables().add(std::move(executable));
    return cudaSuccess;
}

Error submit_child(cudaGraph_t graph, cudaStream_t stream) {
    Executable child = {};
    if (const Error error = prepare(child, graph)) return error;
    if (!child.graph.allocations.empty()) return cudaErrorNotSupported;  // As in CUDA.
    return submit(stream, cudaGraphNodeTypeGraph, [child] { child.run(); });
}

Error replace_node(cudaGraphExec_t executable, cudaGraphNode_t node, NodeWork work) {
    return replace_work(find_node(executable, node), work);
}

Error enable_node(cudaGraphExec_t executable, cudaGraphNode_t handle, bool is_enabled) {
    const Node* node = find_node(executable, handle);
    if (!node || node->type > cudaGraphNodeTypeMemset) return cudaErrorInvalidValue;
    auto& disabled = executables().find(executable)->disabled;
    if (is_enabled) disabled.erase(handle);
    else disabled.insert(handle);
    return cudaSuccess;
}

Error update(cudaGraphExec_t handle, cudaGraph_t graph, cudaGraphExecUpdateResult& result) {
    Executable *before = executables().find(handle), after = {};
    result = cudaGraphExecUpdateError;
    if (const Error error = before ? prepare(after, graph) : cudaErrorInvalidValue) return error;
    const auto at = [](Executable& one, size_t place) -> Node& { return one.graph.nodes.at(one.order[place]); };
    const bool is_alike = topology_of(*before) == topology_of(after);
    result = is_alike ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorTopologyChanged;
    for (size_t place = 0; !result && place < after.order.size(); ++place)
        if (at(*before, place).type != at(after, place).type) result = cudaGraphExecUpdateErrorNodeTypeChanged;
    if (result) return cudaErrorGraphExecUpdateFailure;
    for (size_t place = 0; place < after.order.size(); ++place) at(*before, place).work = at(after, place).work;
    before->graph.allocations = after.graph.allocations;
    before->graph.references = after.graph.references;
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
    executable->run();
    return cudaSuccess;
}

Error check_executable(cudaGraphExec_t handle) {
    return executables().find(handle) ? cudaSuccess : cudaErrorInvalidValue;
}

Error destroy_executable(cudaGraphExec_t handle) {
    return executables().items.erase(handle) ? cudaSuccess : cudaErrorInvalidValue;
}

}  // namespace kp::core
