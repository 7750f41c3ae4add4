// Streams and events. Work is over when it has been submitted, so a query is a synchronisation.
#include "api.h"

constexpr unsigned external_event = 1;

KP_API cuStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
    return in_context([&] {
        const Error error = core::create_stream(stream, {flags, std::clamp(priority, greatest_priority, 0)});
        return error ?: adopt(error, *stream, [made = *stream] { core::destroy_stream(made); });
    });
}

KP_API cuStreamCreate(cudaStream_t* stream, unsigned flags) { return cuStreamCreateWithPriority(stream, flags, 0); }

KP_API cuStreamDestroy_v2(cudaStream_t stream) {
    return by_handle([&] { return disown(core::destroy_stream(stream), stream); });
}
KP_ALIAS(cuStreamDestroy, cuStreamDestroy_v2)

template <class T, class Pick> static Error stream_fact(cudaStream_t stream, T* answer, Pick pick) {
    core::StreamFacts facts;
    return on_stream(stream, [&](auto own) { return core::describe_stream(own, facts) ?: give(answer, pick(facts)); });
}

KP_API cuStreamGetFlags(cudaStream_t stream, unsigned* flags) {
    return stream_fact(stream, flags, [](auto facts) { return facts.flags; });
}

KP_API cuStreamGetPriority(cudaStream_t stream, int* priority) {
    return stream_fact(stream, priority, [](auto facts) { return facts.priority; });
}

KP_API cuStreamGetCtx(cudaStream_t stream, ContextHandle* context) {
    return stream_fact(stream, context, [&](auto) { return owner_of(stream) ?: current_handle(); });
}

KP_API cuStreamGetCtx_v2(cudaStream_t stream, ContextHandle* context, void** green_context) {
    return give(green_context, nullptr), cuStreamGetCtx(stream, context);
}

KP_API cuStreamGetId(cudaStream_t stream, u64* id) { return stream_fact(stream, id, [&](auto) { return on(stream); }); }
KP_API cuStreamGetDevice(cudaStream_t stream, int* device) {
    return stream_fact(stream, device, [](auto) { return 0; });
}
KP_API cuStreamSynchronize(cudaStream_t stream) { return on_stream(stream, core::synchronize_stream); }
KP_ALIAS(cuStreamQuery, cuStreamSynchronize)

KP_API cuStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    return on_stream(stream, [&](auto own) {
        if (flags > external_event) return cudaErrorInvalidValue;
        return flags ? core::wait_for_external_event(own, event) : core::wait_for_event(own, event);
    });
}

KP_API cuStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags) {
    return on_stream(stream, [&](auto own) {
        return require(callback && !flags) ?: core::call_host(own, [=] { callback(stream, cudaSuccess, data); }, false);
    });
}

KP_API cuLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
    return on_stream(
        stream, [&](auto own) { return require(function) ?: core::call_host(own, [=] { function(data); }, true); });
}

KP_API cuEventCreate(cudaEvent_t* event, unsigned flags) {
    return in_context([&] {
        const Error error = core::create_event(event, flags);
        return error ?: adopt(error, *event, [made = *event] { core::destroy_event(made); });
    });
}

KP_API cuEventDestroy_v2(cudaEvent_t event) {
    return by_handle([&] { return disown(core::destroy_event(event), event); });
}
KP_ALIAS(cuEventDestroy, cuEventDestroy_v2)

KP_API cuEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
    return on_stream(stream, [&](auto own) {
        if (const Error error = require(flags <= external_event) ?: check_same_context(event, own)) return error;
        return flags ? core::record_external_event(event, own) : core::record_event(event, own);
    });
}

KP_API cuEventRecord(cudaEvent_t event, cudaStream_t stream) { return cuEventRecordWithFlags(event, stream, 0); }
KP_API cuEventSynchronize(cudaEvent_t event) { return by_handle([&] { return core::synchronize_event(event); }); }
KP_ALIAS(cuEventQuery, cuEventSynchronize)

KP_API cuEventElapsedTime_v2(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    return by_handle([&] { return core::time_between(milliseconds, start, end); });
}
KP_ALIAS(cuEventElapsedTime, cuEventElapsedTime_v2)
