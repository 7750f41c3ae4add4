// Building graphs, and looking into them.
#include "graphs.h"

#include <algorithm>

#include "streams.h"

namespace kp::core {
namespace {

Node* find_node(cudaGraphNode_t handle) {
    Graph* graph = find_graph(graph_of(handle));
    return graph ? &graph->nodes.at(handle) : nullptr;
}

// By a capture that no other call can notice. Work that does nothing gives an empty node.
Error record_node(const NodeWork& submit_work, Node& node) {
    const auto capture = std::make_shared<Capture>();
    const cudaStream_t stream = streams().made.add({{cudaStreamNonBlocking}, capture});
    const Error error = submit_work(stream);
    streams().made.items.erase(stream);
    const auto& parts = capture->graph->nodes;
    node.type = parts.empty() ? cudaGraphNodeTypeEmpty : parts.begin()->second.type;
    node.work = [graph = capture->graph] {
        for (const auto& [handle, part] : graph->nodes)
            if (!sticky) part.work();
    };
    return error;
}

bool remove_from(Nodes& nodes, cudaGraphNode_t node) {
    const auto found = std::find(nodes.begin(), nodes.end(), node);
    return found != nodes.end() && (nodes.erase(found), true);
}

}  // namespace

bool Graph::has(const Nodes& some) const {
    std::set<cudaGraphNode_t> seen;
    for (const cudaGraphNode_t node : some)
        if (!nodes.count(node) || !seen.insert(node).second) return false;
    return true;
}

Graph* find_graph(cudaGraph_t handle) {
    const auto* graph = graphs().find(handle);
    return graph ? graph->get() : nullptr;
}

References* references_of(cudaGraph_t handle) {
    Graph* graph = find_graph(handle);
    return graph ? &graph->references : nullptr;
}

cudaGraph_t graph_of(cudaGraphNode_t node) {
    for (const auto& [handle, graph] : graphs().items)
        if (graph->nodes.count(node)) return handle;
    return nullptr;
}

Error create_graph(cudaGraph_t* graph) {
    if (!graph) return cudaErrorInvalidValue;
    *graph = graphs().add(std::make_shared<Graph>());
    return cudaSuccess;
}

Error clone_graph(cudaGraph_t* clone, cudaGraph_t handle) {
    const Graph* graph = find_graph(handle);
    if (!graph || !clone) return cudaErrorInvalidValue;
    if (!graph->allocations.empty()) return cudaErrorNotSupported;  // As in CUDA.
    create_graph(clone);
    Graph& copy = *find_graph(*clone);
    copy.references = graph->references;
    std::map<cudaGraphNode_t, cudaGraphNode_t> twins;
    for (const auto& [original, node] : graph->nodes)
        twins[original] = copy.add({node.type, node.work, node.dependencies, original});
    for (auto& [twin, node] : copy.nodes)
        for (cudaGraphNode_t& dependency : node.dependencies) dependency = twins[dependency];
    return cudaSuccess;
}

cudaGraphNode_t find_in_clone(cudaGraphNode_t original, cudaGraph_t clone) {
    if (const Graph* graph = original ? find_graph(clone) : nullptr)
        for (const auto& [handle, node] : graph->nodes)
            if (node.original == original) return handle;
    return nullptr;
}

Error destroy_graph(cudaGraph_t graph) { return graphs().items.erase(graph) ? cudaSuccess : cudaErrorInvalidValue; }

Error add_node(cudaGraphNode_t* added, cudaGraph_t handle, const Nodes& dependencies, NodeWork work) {
    Graph* graph = find_graph(handle);
    if (!graph || !added || !graph->has(dependencies)) return cudaErrorInvalidValue;
    Node node = {{}, {}, dependencies};
    if (const Error error = record_node(work, node)) return error;
    *added = graph->add(std::move(node));
    return cudaSuccess;
}

Error replace_work(Node* node, const NodeWork& work) {
    Node after;
    if (!node) return cudaErrorInvalidValue;
    if (const Error error = record_node(work, after)) return error;
    if (after.type != node->type) return cudaErrorInvalidValue;
    node->work = after.work;
    return cudaSuccess;
}

Error replace_node(cudaGraphNode_t node, NodeWork work) { return replace_work(find_node(node), work); }

Error destroy_node(cudaGraphNode_t handle) {
    Graph* graph = find_graph(graph_of(handle));
    if (!graph) return cudaErrorInvalidValue;
    if (!graph->allocations.empty()) return cudaErrorNotSupported;  // As in CUDA.
    graph->nodes.erase(handle);
    for (auto& [other, node] : graph->nodes) remove_from(node.dependencies, handle);
    return cudaSuccess;
}

Error set_edge(cudaGraph_t handle, Edge edge, bool exists) {
    Graph* graph = find_graph(handle);
    if (!graph || !graph->has({edge.from, edge.to})) return cudaErrorInvalidValue;
    Nodes& dependencies = graph->nodes.at(edge.to).dependencies;
    const bool existed = remove_from(dependencies, edge.from);
    if (exists) dependencies.push_back(edge.from);
    return existed == exists ? cudaErrorInvalidValue : cudaSuccess;
}

Error list_nodes(cudaGraph_t handle, Nodes& nodes) {
    const Graph* graph = find_graph(handle);
    if (!graph) return cudaErrorInvalidValue;
    for (const auto& [own, node] : graph->nodes) nodes.push_back(own);
    return cudaSuccess;
}

Error list_edges(cudaGraph_t handle, std::vector<Edge>& edges) {
    const Graph* graph = find_graph(handle);
    if (!graph) return cudaErrorInvalidValue;
    for (const auto& [own, node] : graph->nodes)
        for (const cudaGraphNode_t dependency : node.dependencies) edges.push_back({dependency, own});
    return cudaSuccess;
}

Error type_of(cudaGraphNode_t handle, cudaGraphNodeType* type) {
    const Node* node = find_node(handle);
    if (!node || !type) return cudaErrorInvalidValue;
    *type = node->type;
    return cudaSuccess;
}

}  // namespace kp::core
