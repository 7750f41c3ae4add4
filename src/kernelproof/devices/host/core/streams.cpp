#include "streams.h"

#include <time.h>

#include <algorithm>

namespace kp::core {
namespace {

Event* find_event(cudaEvent_t handle) {
    Event* event = streams().events.find(handle);
    if (!event && handle) remark("an event that is destroyed, or was never created, was refused");
    return event;
}

double now() {
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

Error submit_event_node(cudaEvent_t event, cudaStream_t handle, cudaGraphNodeType type, std::function<void()> work) {
    Stream* stream;
    if (!find_event(event)) return cudaErrorInvalidResourceHandle;
    if (const Error error = stream_for_work(handle, stream)) return error;
    return stream->capture ? submit(handle, type, std::move(work)) : cudaErrorIllegalState;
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
        for (const cudaGraphNode_t node : stream->front) capture->unjoined.erase(node);
        stream->front = {capture->graph->add({type, std::move(work), stream->front})};
        capture->unjoined.insert(stream->front[0]);
    } else {
        work();
    }
    return cudaSuccess;
}

void extend_front(Stream& stream, const Nodes& nodes) {
    for (const cudaGraphNode_t node : nodes)
        if (!std::count(stream.front.begin(), stream.front.end(), node)) stream.front.push_back(node);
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
    *event = {event->flags, now(), stream->capture, stream->front};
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
    extend_front(*stream, event->front);
    return cudaSuccess;
}

Error record_external_event(cudaEvent_t handle, cudaStream_t stream) {
    return submit_event_node(handle, stream, cudaGraphNodeTypeEventRecord, [handle] {
        if (Event* event = find_event(handle)) *event = {event->flags, now()};
    });
}

Error wait_for_external_event(cudaStream_t stream, cudaEvent_t event) {
    return submit_event_node(event, stream, cudaGraphNodeTypeWaitEvent, [] {});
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
