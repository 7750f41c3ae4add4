// Streams, events, capture and graphs. Work is over when it has been submitted, so a query is a synchronisation.
#include "api.h"

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
    return api([&] { return core::create_stream(stream, {flags, std::clamp(priority, greatest_priority, 0)}); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
    return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
    core::StreamFacts facts;
    return api([&] { return core::describe_stream(stream, facts) ?: give(flags, facts.flags); });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
    core::StreamFacts facts;
    return api([&] { return core::describe_stream(stream, facts) ?: give(priority, facts.priority); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) { return api([&] { return core::destroy_stream(stream); }); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return api([&] { return core::synchronize_stream(stream); }); }
cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    return api([&] {
        return flags ? core::not_supported("the flags of cudaStreamWaitEvent") : core::wait_for_event(stream, event);
    });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags) {
    return api([&] {
        const auto call = [=] { callback(stream, cudaSuccess, data); };
        return require(callback && !flags) ?: core::call_host(stream, call, false);
    });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
    return api([&] { return require(function) ?: core::call_host(stream, [=] { function(data); }, true); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
    return api([&] { return core::create_event(event, flags); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
    return api([&] {
        return flags ? core::not_supported("the flags of cudaEventRecordWithFlags") : core::record_event(event, stream);
    });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return api([&] { return core::destroy_event(event); }); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { return cudaEventRecordWithFlags(event, stream); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return api([&] { return core::synchronize_event(event); }); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    return api([&] { return core::time_between(milliseconds, start, end); });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    return api([&] { return core::begin_capture(stream, mode); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    return api([&] { return core::end_capture(stream, graph); });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id) {
    return api([&] { return core::capture_status(stream, status, id); });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
    return cudaStreamGetCaptureInfo(stream, status);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
    return api([&] {
        if (!mode || unsigned(*mode) > cudaStreamCaptureModeRelaxed) return cudaErrorInvalidValue;
        core::exchange_capture_mode(*mode);
        return cudaSuccess;
    });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
    core::Nodes all;
    return api([&] { return core::list_nodes(graph, all) ?: give_list(nodes, count, all); });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
    return api([&] { return core::type_of(node, type); });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
    return api([&] { return core::clone_graph(clone, graph); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return api([&] { return core::destroy_graph(graph); }); }

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
    return api([&] {
        if (flags > cudaGraphInstantiateFlagAutoFreeOnLaunch)
            return core::not_supported("a flag of cudaGraphInstantiate");
        return core::instantiate(executable, graph, flags);
    });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
    return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* info) {
    return api([&] {
        return give(info, cudaGraphExecUpdateResultInfo{}) ?: core::update(executable, graph, info->result);
    });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
    core::StreamFacts facts;
    return api([&] { return core::check_executable(executable) ?: core::describe_stream(stream, facts); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    return api([&] { return core::replay(executable, stream); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
    return api([&] { return core::destroy_executable(executable); });
}
