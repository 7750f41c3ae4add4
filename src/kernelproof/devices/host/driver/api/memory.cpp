// Plain, managed, pinned and registered memory.
#include "api.h"

using core::Kind;

namespace {

Error adopt_memory(Error error, void** pointer, Kind kind) {
    return error || !*pointer ? error : adopt(error, *pointer, [start = *pointer, kind] {
        core::release(start, kind);
        wishes().erase(start);
    });
}

Error allocate_owned(void** pointer, size_t bytes, Kind kind) {
    return adopt_memory(core::allocate(pointer, bytes, kind), pointer, kind == Kind::pinned ? kind : Kind::device);
}

Error note_host_flags(Error error, void* const* start, unsigned flags) {
    if (!error && *start) wishes()[*start].host_flags = flags;
    return error;
}

// It needs no context, but refuses one that is destroyed.
Error release_owned(void* pointer, Kind kind, const void* caller = __builtin_return_address(0)) {
    const auto release = [&] { return forget_memory(core::release(pointer, kind), pointer); };
    return query([&] { return current_context() ? in_context(release, caller) : by_handle(release, caller); }, caller);
}

int device_of(cudaMemLocation location) {
    return location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
}

}  // namespace

Error kp::driver::forget_memory(Error error, const void* start) {
    if (const auto ended = wishes().extract(error ? nullptr : start))
        return_to_pool(ended.mapped().pool, ended.mapped().pool_bytes);
    return disown(error, start);
}

KP_API cuMemAlloc_v2(void** pointer, size_t bytes) {
    return in_context([&] { return require(bytes) ?: allocate_owned(pointer, bytes, Kind::device); });
}

KP_API cuMemAllocPitch_v2(void** pointer, size_t* pitch, size_t width, size_t height, unsigned element) {
    return in_context([&] {
        return require(width && height && (element == 4 || element == 8 || element == 16)) ?:
               adopt_memory(allocate_pitched(pointer, pitch, width, height), pointer, Kind::device);
    });
}

KP_API cuMemAllocManaged(void** pointer, size_t bytes, unsigned flags) {
    const bool is_known = flags == cudaMemAttachGlobal || flags == cudaMemAttachHost;
    return in_context([&] { return require(bytes && is_known) ?: allocate_owned(pointer, bytes, Kind::managed); });
}

KP_API cuMemHostAlloc(void** pointer, size_t bytes, unsigned flags) {
    return in_context([&] {
        return require(flags < 8) ?: note_host_flags(allocate_owned(pointer, bytes, Kind::pinned), pointer, flags);
    });
}

KP_API cuMemAllocHost_v2(void** pointer, size_t bytes) { return cuMemHostAlloc(pointer, bytes, 0); }

KP_API cuMemFree_v2(void* pointer) { return release_owned(pointer, Kind::device); }
KP_API cuMemFreeHost(void* pointer) { return release_owned(pointer, Kind::pinned); }

KP_API cuMemHostRegister_v2(void* pointer, size_t bytes, unsigned flags) {
    return in_context([&] {
        return require(flags < 16) ?: adopt(core::pin(pointer, bytes), pointer, [=] { core::unpin(pointer); });
    });
}
KP_ALIAS(cuMemHostRegister, cuMemHostRegister_v2)

KP_API cuMemHostUnregister(void* pointer) {
    return by_handle([&] { return forget_memory(core::unpin(pointer), pointer); });
}

// With unified addresses, all pinned memory is mapped, and it is never said to be portable.
KP_API cuMemHostGetFlags(unsigned* flags, void* pointer) {
    return in_context([&] {
        return require(core::memory_type(pointer) == cudaMemoryTypeHost) ?:
               give(flags, cudaHostAllocMapped |
                               (wishes()[core::allocation_at(pointer).start].host_flags & cudaHostAllocWriteCombined));
    });
}

KP_API cuMemHostGetDevicePointer_v2(void** on_device, void* pointer, unsigned flags) {
    return in_context([&] {
        return require(!flags && core::memory_type(pointer) == cudaMemoryTypeHost) ?: give(on_device, pointer);
    });
}

KP_API cuMemGetInfo_v2(size_t* free, size_t* total) {
    return in_context([&] { return give(free, core::free_memory()), give(total, core::total_memory()), cudaSuccess; });
}

// Every stream may use managed memory at any time, as on a GPU with concurrent access.
KP_API cuStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t bytes, unsigned flags) {
    constexpr unsigned single_stream = 4;
    core::StreamFacts facts;
    return on_stream(stream, [&](auto own) {
        const core::Span whole = core::allocation_at(pointer);
        return require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost || flags == single_stream) ?:
               require(whole.start == pointer && (!bytes || bytes == whole.bytes)) ?:
               check_managed(pointer, whole.bytes, 0) ?: core::describe_stream(own, facts);
    });
}

KP_API cuMemPrefetchAsync(void* pointer, size_t bytes, int device, cudaStream_t stream) {
    core::StreamFacts facts;
    return on_stream(
        stream, [&](auto own) { return check_managed(pointer, bytes, device) ?: core::describe_stream(own, facts); });
}

KP_API cuMemAdvise(void* pointer, size_t bytes, int, int device) {
    return by_handle([&] { return check_managed(pointer, bytes, device); });
}

KP_API cuMemPrefetchAsync_v2(void* pointer, size_t bytes, cudaMemLocation location, unsigned, cudaStream_t stream) {
    return cuMemPrefetchAsync(pointer, bytes, device_of(location), stream);
}

KP_API cuMemAdvise_v2(void* pointer, size_t bytes, int advice, cudaMemLocation location) {
    return cuMemAdvise(pointer, bytes, advice, device_of(location));
}
