// Capturing streams into graphs.
#include "api.h"

KP_API cuStreamBeginCapture_v2(cudaStream_t stream, cudaStreamCaptureMode mode) {
    return on_stream(stream, [&](auto own) { return core::begin_capture(own, mode); });
}

KP_API cuStreamBeginCapture(cudaStream_t stream) {
    return cuStreamBeginCapture_v2(stream, cudaStreamCaptureModeGlobal);
}

KP_API cuStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    return on_stream(stream, [&](auto own) { return core::end_capture(own, graph); });
}

KP_API cuStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, u64* id) {
    return on_stream(stream, [&](auto own) { return core::capture_status(own, status, id); });
}

KP_API cuStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
    return cuStreamGetCaptureInfo(stream, status, nullptr);
}

KP_API cuStreamGetCaptureInfo_v3(cudaStream_t stream, cudaStreamCaptureStatus* status, u64* id, cudaGraph_t* graph,
                                 const cudaGraphNode_t** dependencies, const EdgeKind** kinds, size_t* count) {
    return on_stream(stream, [&](auto own) {
        if (const Error error = core::capture_status(own, status, id)) return error;
        const core::Front front = core::front_of(own);
        const size_t size = front.graph ? front.dependencies->size() : 0;
        static auto& ordinary = *new std::map<size_t, std::vector<EdgeKind>>;  // The program keeps the address.
        give(graph, front.graph), give(count, size);
        give(dependencies, size ? front.dependencies->data() : nullptr);
        give(kinds, ordinary.try_emplace(size, size).first->second.data());
        return cudaSuccess;
    });
}

KP_API cuStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus* status, u64* id, cudaGraph_t* graph,
                                 const cudaGraphNode_t** dependencies, size_t* count) {
    return cuStreamGetCaptureInfo_v3(stream, status, id, graph, dependencies, nullptr, count);
}

KP_API cuStreamUpdateCaptureDependencies_v2(cudaStream_t stream, const cudaGraphNode_t* nodes, const EdgeKind* kinds,
                                            size_t count, unsigned replaces) {
    return on_stream(stream, [&](auto own) {
        return require((nodes || !count) && replaces < 2) ?: check_edge_kinds(kinds, count) ?:
               core::depend_on(own, {nodes, nodes + count}, replaces);
    });
}

KP_API cuStreamUpdateCaptureDependencies(cudaStream_t stream, const cudaGraphNode_t* nodes, size_t count,
                                         unsigned replaces) {
    return cuStreamUpdateCaptureDependencies_v2(stream, nodes, nullptr, count, replaces);
}

KP_API cuThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
    return query([&] {
        return require(mode && unsigned(*mode) <= cudaStreamCaptureModeRelaxed) ?:
               (core::exchange_capture_mode(*mode), cudaSuccess);
    });
}
