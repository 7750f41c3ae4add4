// Allocations, copies and memsets.
#include "api.h"

using core::Kind;

namespace {

core::Rows rows(const void* start, size_t pitch) { return {const_cast<void*>(start), pitch}; }

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
    return api([&] { return core::allocate(pointer, bytes, Kind::device); });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
    return api([&] { return allocate_pitched(pointer, pitch, width, height); });
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
    const bool is_known = flags == cudaMemAttachGlobal || flags == cudaMemAttachHost;
    return api([&] { return require(is_known) ?: core::allocate(pointer, bytes, Kind::managed); });
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
    return api([&] { return core::allocate_in_order(pointer, bytes, stream); });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
    return api([&] { return require(flags < 8) ?: core::allocate(pointer, bytes, Kind::pinned); });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) { return cudaHostAlloc(pointer, bytes, 0); }

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
    return api([&] { return require(flags < 16) ?: core::pin(pointer, bytes); });
}

cudaError_t cudaHostUnregister(void* pointer) { return api([&] { return core::unpin(pointer); }); }

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* pointer, unsigned flags) {
    return api([&] {
        return require(!flags && core::memory_type(pointer) == cudaMemoryTypeHost) ?: give(device_pointer, pointer);
    });
}

cudaError_t cudaFree(void* pointer) { return api([&] { return core::release(pointer, Kind::device); }); }
cudaError_t cudaFreeHost(void* pointer) { return api([&] { return core::release(pointer, Kind::pinned); }); }

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
    return api([&] { return core::release_in_order(pointer, stream); });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
    return api([&] {
        give(free, core::free_memory());
        give(total, core::total_memory());
        return cudaSuccess;
    });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
    return api([&] {
        const cudaMemoryType type = core::memory_type(pointer);
        void* address = const_cast<void*>(pointer);
        const cudaPointerAttributes found = {type, type ? 0 : cudaInvalidDeviceId, type ? address : nullptr,
                                             type == cudaMemoryTypeDevice ? nullptr : address};
        return give(attributes, found);
    });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, int device, cudaStream_t stream) {
    core::StreamFacts facts;
    return api([&] { return check_managed(pointer, bytes, device) ?: core::describe_stream(stream, facts); });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise, int device) {
    return api([&] { return check_managed(pointer, bytes, device); });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
    return api([&] {
        const core::Span variable = core::find_variable(symbol, true);
        return require(variable.start, cudaErrorInvalidSymbol) ?: give(pointer, variable.start);
    });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
    return api([&] {
        const core::Span variable = core::find_variable(symbol, false);
        return require(variable.start, cudaErrorInvalidSymbol) ?: give(bytes, variable.bytes);
    });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    return api([&] { return core::copy(rows(to, to_pitch), rows(from, from_pitch), width, height, kind, stream); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
    return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
    return cudaMemcpyAsync(to, from, bytes, kind);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
    return api([&] {
        const core::Span variable = core::find_variable(symbol, false);
        return core::copy_of_variable(variable, offset, const_cast<void*>(from), bytes, true, kind, stream);
    });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    return cudaMemcpyToSymbolAsync(symbol, from, bytes, offset, kind);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
    return api([&] {
        return core::copy_of_variable(core::find_variable(symbol, false), offset, to, bytes, false, kind, stream);
    });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    return cudaMemcpyFromSymbolAsync(to, symbol, bytes, offset, kind);
}

cudaError_t cudaMemset2DAsync(void* pointer, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
    return api([&] { return core::fill(rows(pointer, pitch), value, width, height, stream); });
}

cudaError_t cudaMemset2D(void* pointer, size_t pitch, int value, size_t width, size_t height) {
    return cudaMemset2DAsync(pointer, pitch, value, width, height);
}

cudaError_t cudaMemsetAsync(void* pointer, int value, size_t bytes, cudaStream_t stream) {
    return cudaMemset2DAsync(pointer, bytes, value, bytes, 1, stream);
}

cudaError_t cudaMemset(void* pointer, int value, size_t bytes) { return cudaMemsetAsync(pointer, value, bytes); }
