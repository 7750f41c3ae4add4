// What can be asked about a pointer.
#include "api.h"

namespace {

enum class Fact {
    context = 1, memory_type, device_pointer, host_pointer, syncs_copies = 6, buffer_id, is_managed, ordinal,
    range_start = 11, range_bytes, is_mapped, pool = 17, last = 21
};

// For memory that the device does not know, each is null.
Error pointer_fact(void* answer, Fact fact, char* pointer) {
    const cudaMemoryType type = core::memory_type(pointer);
    const core::Span own = core::allocation_at(pointer), reservation = core::reservation_at(pointer);
    const core::Span range = own.start && reservation.start ? reservation : own;
    const Wishes wished = wishes().count(own.start) ? wishes()[own.start] : Wishes{};
    const auto word = [&](auto value) { return give(static_cast<size_t*>(answer), value); };
    const auto number = [&](int value) { return give(static_cast<int*>(answer), value); };
    switch (fact) {
    case Fact::context: return word(owner_of(own.start));
    case Fact::memory_type: return number(type == cudaMemoryTypeManaged ? cudaMemoryTypeDevice : type);
    case Fact::device_pointer: return word(type ? pointer : nullptr);
    case Fact::host_pointer: return word(type == cudaMemoryTypeDevice ? nullptr : pointer);
    case Fact::syncs_copies: return number(type == cudaMemoryTypeManaged || wished.syncs_copies);
    case Fact::buffer_id: return word(core::mapping_at(pointer).start ?: own.start);
    case Fact::is_managed: return number(type == cudaMemoryTypeManaged);
    case Fact::ordinal: return number(type ? 0 : cudaInvalidDeviceId);
    case Fact::range_start: return word(range.start);
    case Fact::range_bytes: return word(range.bytes);
    case Fact::is_mapped: return number(type != cudaMemoryTypeUnregistered);
    case Fact::pool: return word(wished.pool);
    default:
        return require(fact >= Fact::context && fact <= Fact::last) ?:
               core::not_supported("the pointer attribute " + std::to_string(int(fact)));
    }
}

}  // namespace

KP_API cuPointerGetAttribute(void* answer, Fact fact, char* pointer) {
    return query([&] {
        const cudaMemoryType type = core::memory_type(pointer);
        return require(type && !(fact == Fact::host_pointer && type == cudaMemoryTypeDevice)) ?:
               pointer_fact(answer, fact, pointer);
    });
}

KP_API cuPointerGetAttributes(unsigned count, const Fact* facts, void** answers, char* pointer) {
    return query([&] {
        Error error = require(count && facts && answers);
        for (unsigned number = 0; number < count && !error; ++number)
            error = pointer_fact(answers[number], facts[number], pointer);
        return error;
    });
}

KP_API cuPointerSetAttribute(const bool* value, Fact fact, char* pointer) {
    return by_handle([&] {
        const char* start = core::allocation_at(pointer).start;
        return require(value && start && fact == Fact::syncs_copies) ?: give(&wishes()[start].syncs_copies, *value);
    });
}

KP_API cuMemGetAddressRange_v2(char** start, size_t* bytes, void* pointer) {
    return in_context([&] {
        const core::Span mapping = core::mapping_at(pointer);
        const core::Span range = mapping.start ? mapping : core::allocation_at(pointer);
        if (!range.start) return cudaErrorSymbolNotFound;
        return give(start, range.start), give(bytes, range.bytes), cudaSuccess;
    });
}
