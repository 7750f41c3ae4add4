// Streams, events, and the captures that they may be part of.
#pragma once

#include <pthread.h>

#include <set>

#include "graphs.h"

namespace kp::core {

struct Capture {
    u64 id;
    cudaStreamCaptureMode mode;
    pthread_t thread;
    const struct Stream* origin;
    cudaGraph_t handle;  // Of its graph.
    bool is_invalid = false, has_ended = false;
    const std::shared_ptr<Graph> graph = std::make_shared<Graph>();
    std::set<cudaGraphNode_t> unjoined;  // The nodes that no other waits for yet.
    Trace spoiled;                       // The call that made it invalid.

    Error invalidate(Error error) {
        if (!is_invalid) spoiled = Trace::here();
        is_invalid = true;
        return error;
    }
};

struct Stream {
    StreamFacts facts = {};
    std::shared_ptr<Capture> capture;
    Nodes front;  // In a capture, what its next node waits for.
};

struct Event {
    unsigned flags;
    double seconds = 0;  // When it was recorded, or 0.
    std::shared_ptr<Capture> capture;
    Nodes front;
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
// Takes every stream out of the capture.
void close_capture(std::shared_ptr<Capture> capture);
// Lets the stream's next node wait for these too.
void extend_front(Stream& stream, const Nodes& nodes);

}  // namespace kp::core
