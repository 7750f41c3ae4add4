#include "streams.h"

#include <time.h>

namespace kp::core {
namespace {

Event* find_event(cudaEvent_t handle) {
    Event* event = streams().events.find(handle);
    if (!event && handle) remark("an event that is destroyed, or was never created, was refused");
    return event;
}

// For a call that asks when the event happened.
Error check_recorded_outside_capture(Event& event) {
    if (!event.capture) return cudaSuccess;
    return event.capture->has_ended ? cudaErrorInvalidValue : event.capture->invalidate(cudaErrorCapturedEvent);
}

}  // namespace

Stream* find_stream(cudaStream_t handle) {
    if (!handle || handle == cudaStreamLegacy) return &streams().legacy;
    if (handle == cudaStreamPerThread) {
        static thread_local cudaStream_t own;
        if (!streams().made.find(own)) own = streams().made.add({});
        handle = own;
    }
    Stream* stream = streams().made.find(handle);
    if (!stream) remark("a stream that is destroyed, or was never created, was refused");
    return stream;
}

Error stream_for_work(cudaStream_t handle, Stream*& stream) {
    if (!(stream = find_stream(handle))) return cudaErrorInvalidResourceHandle;
    if (stream == &streams().legacy && blocks_legacy_stream(true)) return cudaErrorStreamCaptureImplicit;
    return stream->capture && stream->capture->is_invalid ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
}

Error submit(cudaStream_t handle, cudaGraphNodeType type, std::function<void()> work) {
    Stream* stream;
    if (const Error error = stream_for_work(handle, stream)) return error;
    if (Capture* capture = stream->capture.get()) {
        capture->graph.nodes.push_back({type, std::move(work)});
        capture->whole[stream] = stream->progress[stream] = capture->graph.nodes.size();
    } else {
        work();
    }
    return cudaSuccess;
}

Error create_stream(cudaStream_t* stream, StreamFacts facts) {
    if (!stream || facts.flags > cudaStreamNonBlocking) return cudaErrorInvalidValue;
    *stream = streams().made.add({facts});
    return cudaSuccess;
}

Error describe_stream(cudaStream_t handle, StreamFacts& facts) {
    const Stream* stream = find_stream(handle);
    if (stream) facts = stream->facts;
    return stream ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

Error destroy_stream(cudaStream_t handle) {
    const Stream* stream = find_stream(handle);
    if (!stream || stream != streams().made.find(handle)) return cudaErrorInvalidResourceHandle;
    if (stream->capture && stream->capture->origin == stream) close_capture(stream->capture);
    streams().made.items.erase(handle);
    return cudaSuccess;
}

Error synchronize_stream(cudaStream_t handle) {
    Stream* stream;
    const Error error = stream_for_work(handle, stream);
    if (stream && stream->capture) return stream->capture->invalidate(cudaErrorStreamCaptureUnsupported);
    return error ?: unsafe_during_capture();
}

Error synchronize_device() {
    for (const auto& capture : streams().captures) capture->invalidate(cudaErrorStreamCaptureUnsupported);
    return streams().captures.empty() ? cudaSuccess : cudaErrorStreamCaptureUnsupported;
}

Error call_host(cudaStream_t handle, std::function<void()> function, bool may_capture) {
    Stream* stream;
    if (const Error error = stream_for_work(handle, stream)) return error;
    if (stream->capture && !may_capture) return stream->capture->invalidate(cudaErrorStreamCaptureUnsupported);
    return submit(handle, cudaGraphNodeTypeHost, [function] {
        in_callback = true;
        function();
        in_callback = false;
    });
}

Error create_event(cudaEvent_t* event, unsigned flags) {
    if (!event || flags > (cudaEventBlockingSync | cudaEventDisableTiming)) return cudaErrorInvalidValue;
    *event = streams().events.add({flags});
    return cudaSuccess;
}

Error destroy_event(cudaEvent_t event) {
    return find_event(event) && streams().events.items.erase(event) ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

Error record_event(cudaEvent_t handle, cudaStream_t stream_handle) {
    Stream* stream;
    Event* event = find_event(handle);
    if (!event) return cudaErrorInvalidResourceHandle;
    if (const Error error = stream_for_work(stream_handle, stream)) return error;
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *event = {event->flags, now.tv_sec + now.tv_nsec * 1e-9, stream->capture, stream->progress};
    return cudaSuccess;
}

Error wait_for_event(cudaStream_t stream_handle, cudaEvent_t handle) {
    Stream* stream;
    const Event* event = find_event(handle);
    if (!event) return cudaErrorInvalidResourceHandle;
    if (const Error error = stream_for_work(stream_handle, stream)) return error;
    const auto& capture = event->capture;
    if (!capture) {
        const bool leaves_capture = stream->capture && event->seconds;
        return leaves_capture ? stream->capture->invalidate(cudaErrorStreamCaptureIsolation) : cudaSuccess;
    }
    if (capture->has_ended) return cudaErrorInvalidValue;
    if (capture->is_invalid) return cudaErrorStreamCaptureInvalidated;
    if (stream == &streams().legacy) return capture->invalidate(cudaErrorStreamCaptureImplicit);
    if (stream->capture && stream->capture != capture)
        return capture->invalidate(stream->capture->invalidate(cudaErrorStreamCaptureMerge));
    stream->capture = capture;
    for (const auto& [other, count] : event->progress)
        if (stream->progress[other] < count) stream->progress[other] = count;
    return cudaSuccess;
}

Error synchronize_event(cudaEvent_t handle) {
    Event* event = find_event(handle);
    if (!event) return cudaErrorInvalidResourceHandle;
    return check_recorded_outside_capture(*event) ?: unsafe_during_capture();
}

Error time_between(float* milliseconds, cudaEvent_t start_handle, cudaEvent_t end_handle) {
    if (!milliseconds) return cudaErrorInvalidValue;
    Event *start = find_event(start_handle), *end = find_event(end_handle);
    for (Event* event : {start, end}) {
        if (!event || !event->seconds || event->flags & cudaEventDisableTiming) return cudaErrorInvalidResourceHandle;
        if (const Error error = check_recorded_outside_capture(*event)) return error;
    }
    *milliseconds = (end->seconds - start->seconds) * 1e3;
    return cudaSuccess;
}

}  // namespace kp::core
