// Allocating and freeing.
#include "allocations.h"
#include "streams.h"

namespace kp::core {
namespace {

bool frees(Kind freeing, Kind kind) { return kind == freeing || (freeing == Kind::device && kind == Kind::managed); }

// Null, after a report, if this is not the caller's to free.
Allocation* to_free(void* pointer, Kind kind) {
    Allocation* allocation = memory().starting_at(pointer);
    if (!allocation || !frees(kind, allocation->kind)) {
        remark("a pointer that this call cannot free was refused");
        return nullptr;
    }
    if (allocation->is_live) return allocation;
    refuse_call("use after free", "a second free" + Trace::here().at() + " of " + allocation->describe());
    return nullptr;
}

}  // namespace

Error allocate(void** pointer, size_t bytes, Kind kind) {
    if (!pointer) return cudaErrorInvalidValue;
    if (const Error error = unsafe_during_capture()) return error;
    const Allocation* allocation = bytes ? memory().add(bytes, kind) : nullptr;
    *pointer = allocation ? allocation->start : nullptr;
    return allocation || !bytes ? cudaSuccess : cudaErrorMemoryAllocation;
}

Error release(void* pointer, Kind kind) {
    if (const Error error = unsafe_during_capture()) return error;
    if (!pointer) return cudaSuccess;
    Allocation* allocation = to_free(pointer, kind);
    if (allocation) memory().retire(*allocation, Trace::here());
    return allocation ? cudaSuccess : cudaErrorInvalidValue;
}

// In a capture the memory is live until the capture ends, so that copies can be checked against it.
Error allocate_in_order(void** pointer, size_t bytes, cudaStream_t handle) {
    Stream* stream;
    if (!pointer) return cudaErrorInvalidValue;
    if (const Error error = stream_for_work(handle, stream)) return error;
    if (const Error error = stream->capture ? cudaSuccess : unsafe_during_capture()) return error;
    Allocation* allocation = bytes ? memory().add(bytes, Kind::device) : nullptr;
    *pointer = allocation ? allocation->start : nullptr;
    if (!allocation) return bytes ? cudaErrorMemoryAllocation : cudaSuccess;
    if (!stream->capture) return cudaSuccess;
    allocation->is_graphs = true;
    stream->capture->graph->allocations.push_back(allocation);
    return submit(handle, cudaGraphNodeTypeMemAlloc, [allocation] { memory().revive(*allocation); });
}

Error release_in_order(void* pointer, cudaStream_t handle) {
    Stream* stream;
    if (!pointer) return cudaSuccess;
    if (const Error error = stream_for_work(handle, stream)) return error;
    if (const Error error = stream->capture ? cudaSuccess : unsafe_during_capture()) return error;
    Allocation* allocation = to_free(pointer, Kind::device);
    if (!allocation || (stream->capture && !allocation->is_graphs)) return cudaErrorInvalidValue;
    return submit(handle, cudaGraphNodeTypeMemFree, [allocation, trace = Trace::here()] {
        if (allocation->is_live) memory().retire(*allocation, trace);
        else report_fault("use after free", "a graph's second free" + trace.at() + " of " + allocation->describe());
    });
}

Error pin(void* pointer, size_t bytes) {
    if (!pointer || !bytes) return cudaErrorInvalidValue;
    if (const Error error = unsafe_during_capture()) return error;
    if (memory().hidden.holds(pointer) || memory().shared.holds(pointer)) return cudaErrorInvalidValue;
    char* start = static_cast<char*>(pointer);
    auto& known = memory().known;
    if (memory().live(start) || known.lower_bound(start) != known.lower_bound(start + bytes))
        return cudaErrorHostMemoryAlreadyRegistered;
    (known[start] = {start, bytes, Kind::registered}).made = Trace::here();
    return cudaSuccess;
}

Error unpin(void* pointer) {
    const Allocation* allocation = memory().live(pointer);
    if (!allocation) return pointer ? cudaErrorHostMemoryNotRegistered : cudaErrorInvalidValue;
    if (allocation->kind != Kind::registered || allocation->start != pointer) return cudaErrorInvalidValue;
    memory().known.erase(pointer);
    return cudaSuccess;
}

void add_variable(const void* start, size_t bytes, const char* name, bool is_managed, Writers writers) {
    if (memory().starting_at(start)) return;
    const Kind kind = is_managed ? Kind::managed_variable : Kind::variable;
    Allocation& variable = memory().known[start] = {static_cast<char*>(const_cast<void*>(start)), bytes, kind};
    variable.name = name;
    variable.is_read_only = writers != Writers::all;
    variable.takes_copies = writers == Writers::host;
}

void set_variable_live(const void* start, bool is_live) { memory().starting_at(start)->is_live = is_live; }

Span find_variable(const void* start, bool revealed) {
    Allocation* allocation = memory().starting_at(start);
    if (!allocation || !allocation->is_variable()) {
        remark("something other than a __device__ or __constant__ variable was refused as a symbol");
        return {};
    }
    allocation->is_revealed |= revealed;
    return {allocation->start, allocation->bytes};
}

Span allocation_at(const void* pointer) {
    const Allocation* allocation = memory().live(pointer);
    return allocation ? Span{allocation->start, allocation->bytes} : Span{};
}

cudaMemoryType memory_type(const void* pointer, size_t bytes) {
    const Allocation* allocation = memory().live(pointer, bytes);
    if (!allocation) return cudaMemoryTypeUnregistered;
    if (allocation->kind == Kind::managed || allocation->kind == Kind::managed_variable) return cudaMemoryTypeManaged;
    return allocation->is_on_device() ? cudaMemoryTypeDevice : cudaMemoryTypeHost;
}

}  // namespace kp::core
