// Graphs as a whole, and their edges.
#include <set>

#include "api.h"

namespace {

using Node = cudaGraphNode_t;
using core::Edge;

// Gives one end of each edge that is wanted.
template <class Wanted>
Error give_ends(cudaGraph_t graph, Node Edge::*end, Wanted is_wanted, Node* places, EdgeKind* kinds, size_t* count) {
    std::vector<Edge> edges;
    core::Nodes ends;
    if (const Error error = require(count) ?: core::list_edges(graph, edges)) return error;
    for (const Edge& edge : edges)
        if (is_wanted(edge)) ends.push_back(edge.*end);
    if (kinds) std::fill_n(kinds, *count, 0);
    return give_list(places, count, ends);
}

Error set_edges(cudaGraph_t graph, const Node* from, const Node* to, const EdgeKind* kinds, size_t count, bool exist) {
    Error error = require(!count || (from && to)) ?: check_edge_kinds(kinds, count);
    for (size_t number = 0; number < count && !error; ++number)
        error = core::set_edge(graph, {from[number], to[number]}, exist);
    return error;
}

}  // namespace

KP_API cuGraphCreate(cudaGraph_t* graph, unsigned flags) {
    return by_handle([&] { return require(!flags) ?: core::create_graph(graph); });
}

KP_API cuGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
    return by_handle([&] { return core::clone_graph(clone, graph); });
}

KP_API cuGraphNodeFindInClone(Node* twin, Node original, cudaGraph_t clone) {
    return by_handle([&] { return give(twin, core::find_in_clone(original, clone)) ?: require(*twin); });
}

KP_API cuGraphDestroy(cudaGraph_t graph) { return by_handle([&] { return core::destroy_graph(graph); }); }

KP_API cuGraphGetNodes(cudaGraph_t graph, Node* nodes, size_t* count) {
    core::Nodes all;
    return by_handle([&] { return core::list_nodes(graph, all) ?: give_list(nodes, count, all); });
}

KP_API cuGraphGetRootNodes(cudaGraph_t graph, Node* nodes, size_t* count) {
    return by_handle([&] {
        core::Nodes all;
        std::vector<Edge> edges;
        if (const Error error = core::list_nodes(graph, all) ?: core::list_edges(graph, edges)) return error;
        std::set<Node> roots(all.begin(), all.end());
        for (const Edge& edge : edges) roots.erase(edge.to);
        return give_list(nodes, count, core::Nodes(roots.begin(), roots.end()));
    });
}

KP_API cuGraphGetEdges_v2(cudaGraph_t graph, Node* from, Node* to, EdgeKind* kinds, size_t* count) {
    return by_handle([&] {
        if (!count || !from != !to) return cudaErrorInvalidValue;
        size_t places = *count;
        const auto any = [](Edge) { return true; };
        return give_ends(graph, &Edge::from, any, from, kinds, &places) ?:
               give_ends(graph, &Edge::to, any, to, nullptr, count);
    });
}

KP_API cuGraphNodeGetDependencies_v2(Node node, Node* others, EdgeKind* kinds, size_t* count) {
    const auto enters = [=](Edge edge) { return edge.to == node; };
    return by_handle([&] { return give_ends(core::graph_of(node), &Edge::from, enters, others, kinds, count); });
}

KP_API cuGraphNodeGetDependentNodes_v2(Node node, Node* others, EdgeKind* kinds, size_t* count) {
    const auto leaves = [=](Edge edge) { return edge.from == node; };
    return by_handle([&] { return give_ends(core::graph_of(node), &Edge::to, leaves, others, kinds, count); });
}

KP_API cuGraphGetEdges(cudaGraph_t graph, Node* from, Node* to, size_t* count) {
    return cuGraphGetEdges_v2(graph, from, to, nullptr, count);
}

KP_API cuGraphNodeGetDependencies(Node node, Node* others, size_t* count) {
    return cuGraphNodeGetDependencies_v2(node, others, nullptr, count);
}

KP_API cuGraphNodeGetDependentNodes(Node node, Node* others, size_t* count) {
    return cuGraphNodeGetDependentNodes_v2(node, others, nullptr, count);
}

#define KP_EDGES(name, exist)                                                                                    \
    KP_API name##_v2(cudaGraph_t graph, const Node* from, const Node* to, const EdgeKind* kinds, size_t count) { \
        return by_handle([&] { return set_edges(graph, from, to, kinds, count, exist); });                       \
    }                                                                                                            \
    KP_API name(cudaGraph_t graph, const Node* from, const Node* to, size_t count) {                             \
        return name##_v2(graph, from, to, nullptr, count);                                                       \
    }
KP_EDGES(cuGraphAddDependencies, true)
KP_EDGES(cuGraphRemoveDependencies, false)
