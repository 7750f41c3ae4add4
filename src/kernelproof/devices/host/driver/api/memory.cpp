// Plain, managed, pinned and registered memory, and what can be asked about a pointer.
#include "api.h"

using core::Kind;

namespace {

Error adopt_memory(Error error, void** pointer, Kind kind) {
    return error || !*pointer ? error : adopt(error, *pointer, [start = *pointer, kind] {
        if (core::allocation_at(start).start == start) core::release(start, kind);  // Unless a stream has freed it.
    });
}

Error allocate_owned(void** pointer, size_t bytes, Kind kind) {
    return adopt_memory(core::allocate(pointer, bytes, kind), pointer, kind == Kind::pinned ? kind : Kind::device);
}

enum PointerAttribute {
    context = 1, memory_type, device_pointer, host_pointer, syncs_copies = 6, buffer_id, is_managed, ordinal,
    range_start = 11, range_bytes, is_mapped
};

// For memory that the device does not know, each attribute is null.
Error pointer_attribute(void* answer, int attribute, char* pointer) {
    const cudaMemoryType type = core::memory_type(pointer);
    const core::Span range = core::allocation_at(pointer);
    const auto word = [&](auto value) { return give(static_cast<size_t*>(answer), value); };
    const auto number = [&](int value) { return give(static_cast<int*>(answer), value); };
    switch (attribute) {
    case context: return word(owner_of(range.start));
    case memory_type: return number(type == cudaMemoryTypeManaged ? cudaMemoryTypeDevice : type);
    case device_pointer: return word(type ? pointer : nullptr);
    case host_pointer: return word(type == cudaMemoryTypeDevice ? nullptr : pointer);
    case buffer_id: case range_start: return word(range.start);
    case syncs_copies: case is_managed: return number(type == cudaMemoryTypeManaged);
    case ordinal: return number(type ? 0 : cudaInvalidDeviceId);
    case range_bytes: return word(range.bytes);
    case is_mapped: return number(type != cudaMemoryTypeUnregistered);
    }
    return core::not_supported("the pointer attribute " + std::to_string(attribute));
}

int device_of(cudaMemLocation location) {
    return location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
}

}  // namespace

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
    return in_context([&] { return require(flags < 8) ?: allocate_owned(pointer, bytes, Kind::pinned); });
}

KP_API cuMemAllocHost_v2(void** pointer, size_t bytes) { return cuMemHostAlloc(pointer, bytes, 0); }

KP_API cuMemFree_v2(void* pointer) {
    return by_handle([&] { return disown(core::release(pointer, Kind::device), pointer); });
}

KP_API cuMemFreeHost(void* pointer) {
    return by_handle([&] { return disown(core::release(pointer, Kind::pinned), pointer); });
}

KP_API cuMemHostRegister_v2(void* pointer, size_t bytes, unsigned flags) {
    return in_context([&] {
        return require(flags < 16) ?: adopt(core::pin(pointer, bytes), pointer, [=] { core::unpin(pointer); });
    });
}
KP_ALIAS(cuMemHostRegister, cuMemHostRegister_v2)

KP_API cuMemHostUnregister(void* pointer) { return by_handle([&] { return disown(core::unpin(pointer), pointer); }); }

KP_API cuMemHostGetDevicePointer_v2(void** on_device, void* pointer, unsigned flags) {
    return in_context([&] {
        return require(!flags && core::memory_type(pointer) == cudaMemoryTypeHost) ?: give(on_device, pointer);
    });
}

KP_API cuMemGetInfo_v2(size_t* free, size_t* total) {
    return in_context([&] { return give(free, core::free_memory()), give(total, core::total_memory()), cudaSuccess; });
}

KP_API cuMemGetAddressRange_v2(char** start, size_t* bytes, void* pointer) {
    return in_context([&] {
        const core::Span range = core::allocation_at(pointer);
        return range.start ? (give(start, range.start), give(bytes, range.bytes), cudaSuccess) :
                             cudaErrorSymbolNotFound;
    });
}

KP_API cuPointerGetAttribute(void* answer, int attribute, char* pointer) {
    return query([&] {
        const cudaMemoryType type = core::memory_type(pointer);
        return require(type && !(attribute == host_pointer && type == cudaMemoryTypeDevice)) ?:
               pointer_attribute(answer, attribute, pointer);
    });
}

KP_API cuPointerGetAttributes(unsigned count, const int* attributes, void** answers, char* pointer) {
    return query([&] {
        Error error = require(count && attributes && answers);
        for (unsigned number = 0; number < count && !error; ++number)
            error = pointer_attribute(answers[number], attributes[number], pointer);
        return error;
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
