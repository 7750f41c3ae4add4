// Streams, events, and the captures that they may be part of.
#pragma once

#include <pthread.h>

#include <memory>
#include <vector>

#include "allocations.h"

namespace kp::core {

struct Node {
    cudaGraphNodeType type;
    std::function<void()> work;
    cudaGraphNode_t handle = nullptr;  // Given when it joins a graph, and kept by the executables of that.
};

// Its nodes are in the order of their capture, which their dependencies allow.
struct Graph {
    std::vector<Node> nodes;
    std::vector<Allocation*> allocations;
};

// For each stream, how many nodes the graph had after the last of that stream's that this point waits for.
using Progress = std::map<const void*, size_t>;

struct Capture {
    u64 id;
    cudaStreamCaptureMode mode;
    pthread_t thread;
    const struct Stream* origin;
    bool is_invalid = false, has_ended = false;
    Graph graph;
    Progress whole;
    Trace spoiled;  // The call that made it invalid.

    Error invalidate(Error error) {
        if (!is_invalid) spoiled = Trace::here();
        is_invalid = true;
        return error;
    }
};

struct Stream {
    StreamFacts facts = {};
    std::shared_ptr<Capture> capture;
    Progress progress;
};

struct Event {
    unsigned flags;
    double seconds = 0;  // When it was recorded, or 0.
    std::shared_ptr<Capture> capture;
    Progress progress;
};

struct Streams {
    Stream legacy;
    Handles<cudaStream_t, Stream> made;
    Handles<cudaEvent_t, Event> events;
    std::vector<std::shared_ptr<Capture>> captures;  // Those that are under way.
    std::shared_ptr<Capture> failed;                 // The latest to have ended, if it gave no graph.
};

inline Streams& streams() { return lasting<Streams>(); }

Stream* find_stream(cudaStream_t handle);
// Whether a capturing stream synchronises with the legacy one. With `breaks`, its capture becomes invalid.
bool blocks_legacy_stream(bool breaks);
// Fails if the stream is unknown, or if capture's rules forbid work on it.
Error stream_for_work(cudaStream_t handle, Stream*& stream);
// Runs the work, or records it.
Error submit(cudaStream_t handle, cudaGraphNodeType type, std::function<void()> work);
// For a call, such as an allocation, that a capture would miss. If one forbids it, that capture becomes invalid.
Error unsafe_during_capture();
// Takes every stream out of the capture.
void close_capture(std::shared_ptr<Capture> capture);
cudaGraph_t add_graph(Graph graph);
void forget_graphs();

}  // namespace kp::core
