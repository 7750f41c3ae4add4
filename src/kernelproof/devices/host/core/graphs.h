// Graphs. Like CUDA's, they hold arguments by value and keep no memory alive.
#pragma once

#include "allocations.h"

namespace kp::core {

struct Node {
    cudaGraphNodeType type;
    std::function<void()> work;
    Nodes dependencies;
    cudaGraphNode_t original = nullptr;  // What it is a clone of.
};

struct Graph {
    std::map<cudaGraphNode_t, Node> nodes;  // Oldest first.
    std::vector<Allocation*> allocations;
    References references;

    cudaGraphNode_t add(Node node) {
        return nodes.emplace(new_handle<cudaGraphNode_t>(), std::move(node)).first->first;
    }
    // Whether these are its own, and none is named twice.
    bool has(const Nodes& some) const;
};

// A capture shares its graph, which the program may destroy meanwhile.
inline auto& graphs() { return lasting<Handles<cudaGraph_t, std::shared_ptr<Graph>>>(); }
Graph* find_graph(cudaGraph_t handle);
// Gives the node other work of the same type.
Error replace_work(Node* node, const NodeWork& work);
void forget_executables();

}  // namespace kp::core
