// Beginning and ending a capture, and what it forbids meanwhile.
#include "streams.h"

namespace kp::core {
namespace {

thread_local cudaStreamCaptureMode threads_mode = cudaStreamCaptureModeGlobal;

bool is_own(const Capture& capture) { return pthread_equal(capture.thread, pthread_self()); }

bool forbids_unsafe_calls(const Capture& capture) {
    if (threads_mode == cudaStreamCaptureModeRelaxed || capture.mode == cudaStreamCaptureModeRelaxed) return false;
    return is_own(capture) || (threads_mode == cudaStreamCaptureModeGlobal && capture.mode == threads_mode);
}

}  // namespace

void exchange_capture_mode(cudaStreamCaptureMode& mode) { std::swap(mode, threads_mode); }

Error unsafe_during_capture() {
    Error error = cudaSuccess;
    for (const auto& capture : streams().captures)
        if (forbids_unsafe_calls(*capture)) error = capture->invalidate(cudaErrorStreamCaptureUnsupported);
    return error;
}

bool blocks_legacy_stream(bool breaks) {
    bool found = false;
    if (streams().captures.empty()) return false;
    for (auto& [handle, stream] : streams().made.items) {
        if (!stream.capture || stream.facts.flags & cudaStreamNonBlocking) continue;
        if (breaks) stream.capture->invalidate(cudaErrorStreamCaptureImplicit);
        found = true;
    }
    return found;
}

Error begin_capture(cudaStream_t handle, cudaStreamCaptureMode mode) {
    static u64 serial;
    Stream* stream = find_stream(handle);
    if (!stream) return cudaErrorInvalidResourceHandle;
    if (unsigned(mode) > cudaStreamCaptureModeRelaxed) return cudaErrorInvalidValue;
    if (stream == &streams().legacy) return cudaErrorStreamCaptureUnsupported;
    if (stream->capture) return cudaErrorIllegalState;
    stream->capture.reset(new Capture{++serial, mode, pthread_self(), stream});
    stream->capture->handle = graphs().add(stream->capture->graph);
    streams().captures.push_back(stream->capture);
    return cudaSuccess;
}

void close_capture(std::shared_ptr<Capture> capture) {
    capture->has_ended = true;
    for (auto& [handle, stream] : streams().made.items)
        if (stream.capture == capture) stream = {stream.facts};
    for (Allocation* allocation : capture->graph->allocations)
        if (allocation->is_live) memory().retire(*allocation, {});
    auto& all = streams().captures;
    for (auto other = all.begin(); other != all.end();) other = *other == capture ? all.erase(other) : other + 1;
}

Error end_capture(cudaStream_t handle, cudaGraph_t* graph) {
    const Stream* stream = find_stream(handle);
    if (!stream) return cudaErrorInvalidResourceHandle;
    if (graph) *graph = nullptr;
    const std::shared_ptr<Capture> capture = stream->capture;
    if (!capture) return cudaErrorIllegalState;
    if (capture->origin != stream) return capture->invalidate(cudaErrorStreamCaptureUnmatched);
    for (const cudaGraphNode_t node : stream->front) capture->unjoined.erase(node);
    const bool is_joined = capture->unjoined.empty();
    close_capture(capture);
    const bool is_foreign = capture->mode != cudaStreamCaptureModeRelaxed && !is_own(*capture);
    const Error error = is_foreign            ? cudaErrorStreamCaptureWrongThread
                        : capture->is_invalid ? cudaErrorStreamCaptureInvalidated
                        : !is_joined          ? cudaErrorStreamCaptureUnjoined
                                              : cudaSuccess;
    streams().failed = error ? capture : nullptr;
    if (graph && !error) *graph = capture->handle;
    else destroy_graph(capture->handle);
    return error ? capture->invalidate(error) : cudaSuccess;
}

Error capture_status(cudaStream_t handle, cudaStreamCaptureStatus* status, u64* id) {
    const Stream* stream = find_stream(handle);
    if (!stream) return cudaErrorInvalidResourceHandle;
    if (!status) return cudaErrorInvalidValue;
    if (stream == &streams().legacy && blocks_legacy_stream(false)) return cudaErrorStreamCaptureImplicit;
    const Capture* capture = stream->capture.get();
    *status = !capture              ? cudaStreamCaptureStatusNone
              : capture->is_invalid ? cudaStreamCaptureStatusInvalidated
                                    : cudaStreamCaptureStatusActive;
    if (capture && id) *id = capture->id;
    return cudaSuccess;
}

Front front_of(cudaStream_t handle) {
    const Stream* stream = find_stream(handle);
    const bool is_active = stream && stream->capture && !stream->capture->is_invalid;
    return is_active ? Front{stream->capture->handle, &stream->front} : Front{};
}

Error depend_on(cudaStream_t handle, const Nodes& nodes, bool replaces) {
    Stream* stream;
    if (const Error error = stream_for_work(handle, stream)) return error;
    if (!stream->capture) return cudaErrorIllegalState;
    if (!stream->capture->graph->has(nodes)) return cudaErrorInvalidValue;
    for (; replaces && !stream->front.empty(); stream->front.pop_back())
        stream->capture->unjoined.erase(stream->front.back());
    extend_front(*stream, nodes);
    return cudaSuccess;
}

}  // namespace kp::core
