// Reserved addresses, the memory that backs them, and the mappings between the two.
#include <fcntl.h>

#include <cstring>

#include "allocations.h"

namespace kp::core {
namespace {

// A part of one file, so that it keeps its bytes between mappings and can be mapped twice.
struct Pages {
    size_t offset, bytes;
    unsigned handles = 1, mappings = 0;
};

struct Mapping {
    size_t bytes;
    Backing backing;
    Permission permission = Permission::none;
};

struct VirtualMemory {
    const int file = memfd_create("kernelproof", MFD_CLOEXEC);
    size_t file_bytes = 0;
    Handles<Backing, Pages> pages;
    std::map<char*, size_t> reservations;
    std::map<char*, Mapping> mappings;
};

VirtualMemory& virtual_memory() { return lasting<VirtualMemory>(); }

bool is_granular(Span range) { return range.bytes && (size_t(range.start) | range.bytes) % granule == 0; }

size_t bytes_of(size_t reservation) { return reservation; }
size_t bytes_of(const Mapping& mapping) { return mapping.bytes; }

template <class T> auto holder_of(std::map<char*, T>& ranges, const void* address) {
    const auto after = ranges.upper_bound(static_cast<char*>(const_cast<void*>(address)));
    if (after == ranges.begin()) return ranges.end();
    const auto found = std::prev(after);
    return size_t(address) - size_t(found->first) < bytes_of(found->second) ? found : ranges.end();
}

template <class T> Span span_at(std::map<char*, T>& ranges, const void* address) {
    const auto found = holder_of(ranges, address);
    return found == ranges.end() ? Span{} : Span{found->first, bytes_of(found->second)};
}

bool has_mapping(Span range) {
    auto& mappings = virtual_memory().mappings;
    const auto next = mappings.lower_bound(range.start);
    return holder_of(mappings, range.start) != mappings.end() ||
           (next != mappings.end() && size_t(next->first - range.start) < range.bytes);
}

// Whether it consists of whole mappings, with no hole.
bool is_mapped_exactly(Span range) {
    auto& mappings = virtual_memory().mappings;
    size_t covered = 0;
    for (auto next = mappings.find(range.start); covered < range.bytes; covered += (next++)->second.bytes)
        if (next == mappings.end() || next->first != range.start + covered) return false;
    return range.bytes && covered == range.bytes;
}

// Whether an end of it lies inside a mapping.
bool cuts_mapping(Span range) {
    const auto cuts = [](char* address) { return (mapping_at(address).start ?: address) != address; };
    return cuts(range.start) || cuts(range.start + range.bytes);
}

bool is_reserved(Span range) {
    const Span reservation = reservation_at(range.start);
    return reservation.start && range.bytes <= size_t(reservation.start + reservation.bytes - range.start);
}

void split_at(char* address) {
    auto& known = memory().known;
    const auto after = known.lower_bound(address);
    if (after == known.begin() || !std::prev(after)->second.holds(address)) return;
    Allocation &head = std::prev(after)->second, &tail = known[address] = head;
    head.bytes = address - head.start;
    tail.start = address, tail.bytes -= head.bytes;
}

// An access may cross from one mapping into the next, so to the checks they are one allocation.
void join_at(char* address) {
    Allocation *head = memory().live(address - 1), *tail = memory().live(address);
    if (!head || !tail || head->is_read_only != tail->is_read_only) return;
    head->bytes += tail->bytes;
    memory().known.erase(address);
}

void forget(Span range) {
    split_at(range.start), split_at(range.start + range.bytes);
    auto& known = memory().known;
    known.erase(known.lower_bound(range.start), known.lower_bound(range.start + range.bytes));
}

// What the checks know of these addresses from now on. It starts out dead.
Allocation& note(Span range) {
    forget(range);
    return memory().known[range.start] = {range.start, range.bytes, Kind::mapped, false};
}

void drop_if_unused(Backing backing) {
    VirtualMemory& all = virtual_memory();
    const Pages pages = *all.pages.find(backing);
    if (pages.handles || pages.mappings) return;
    fallocate(all.file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, pages.offset, pages.bytes);
    memory().used -= pages.bytes;
    all.pages.items.erase(backing);
}

Pages* pages_of(Backing backing) {
    Pages* pages = virtual_memory().pages.find(backing);
    return pages && pages->handles ? pages : nullptr;
}

}  // namespace

Error reserve_addresses(void** start, size_t bytes, size_t alignment) {
    if (!start || !is_granular({nullptr, bytes}) || alignment & (alignment - 1)) return cudaErrorInvalidValue;
    char* taken = (bytes | alignment) >> 47 ? nullptr : memory().hidden.take(bytes, std::max(alignment, granule));
    if (!taken) return cudaErrorMemoryAllocation;
    forget({taken, bytes});  // The arena has come round.
    virtual_memory().reservations[taken] = bytes;
    *start = taken;
    return cudaSuccess;
}

Error free_addresses(Span range) {
    auto& reservations = virtual_memory().reservations;
    const auto found = reservations.find(range.start);
    if (found == reservations.end() || found->second != range.bytes || has_mapping(range)) return cudaErrorInvalidValue;
    reservations.erase(found);
    memory().hidden.clear(range.start);
    memory().hidden.give_back(range.start);
    return cudaSuccess;
}

Error create_backing(Backing* backing, size_t bytes) {
    static const std::string poisoned(granule / 8, char(poison));
    VirtualMemory& all = virtual_memory();
    if (!backing || !is_granular({nullptr, bytes})) return cudaErrorInvalidValue;
    if (bytes > free_memory()) return cudaErrorMemoryAllocation;
    for (size_t done = 0; done < bytes; done += poisoned.size())
        if (pwrite(all.file, poisoned.data(), poisoned.size(), all.file_bytes + done) != ssize_t(poisoned.size()))
            return cudaErrorMemoryAllocation;
    *backing = all.pages.add({all.file_bytes, bytes});
    all.file_bytes += bytes;
    memory().used += bytes;
    return cudaSuccess;
}

Error retain_backing(Backing* backing, const void* address) {
    VirtualMemory& all = virtual_memory();
    const auto found = holder_of(all.mappings, address);
    if (!backing || found == all.mappings.end()) return cudaErrorInvalidValue;
    ++all.pages.find(*backing = found->second.backing)->handles;
    return cudaSuccess;
}

Error check_backing(Backing backing) { return pages_of(backing) ? cudaSuccess : cudaErrorInvalidValue; }

Error release_backing(Backing backing) {
    Pages* pages = pages_of(backing);
    if (!pages) return cudaErrorInvalidValue;
    --pages->handles;
    drop_if_unused(backing);
    return cudaSuccess;
}

Error map(Span range, Backing backing) {
    VirtualMemory& all = virtual_memory();
    Pages* pages = pages_of(backing);
    if (!pages || !range.bytes || size_t(range.start) % granule) return cudaErrorInvalidValue;
    if (range.bytes != pages->bytes) return cudaErrorNotSupported;  // As in CUDA.
    if (!is_reserved(range) || has_mapping(range)) return cudaErrorInvalidValue;
    if (!memory().hidden.show_file(range.start, range.bytes, all.file, pages->offset)) return cudaErrorMemoryAllocation;
    ++pages->mappings;
    all.mappings[range.start] = {range.bytes, backing};
    note(range).is_closed = true;
    return cudaSuccess;
}

Error unmap(Span range) {
    VirtualMemory& all = virtual_memory();
    if (!is_granular(range) || !is_reserved(range) || cuts_mapping(range)) return cudaErrorInvalidValue;
    for (auto next = all.mappings.lower_bound(range.start); has_mapping(range); next = all.mappings.erase(next)) {
        const auto& [start, mapping] = *next;
        memory().hidden.clear(start, mapping.bytes);
        note({start, mapping.bytes}).freed = Trace::here();
        --all.pages.find(mapping.backing)->mappings;
        drop_if_unused(mapping.backing);
    }
    return cudaSuccess;
}

Error set_permission(Span range, Permission permission) {
    auto& mappings = virtual_memory().mappings;
    if (!is_mapped_exactly(range)) return cudaErrorInvalidValue;
    for (auto next = mappings.find(range.start), end = mappings.lower_bound(range.start + range.bytes); next != end;)
        (next++)->second.permission = permission;
    Allocation& allocation = note(range);
    allocation.is_closed = permission == Permission::none;
    allocation.is_live = !allocation.is_closed;
    allocation.is_read_only = permission == Permission::read;
    join_at(range.start + range.bytes), join_at(range.start);
    return cudaSuccess;
}

Error permission_at(const void* address, Permission& permission) {
    auto& mappings = virtual_memory().mappings;
    const auto found = holder_of(mappings, address);
    if (found == mappings.end()) return cudaErrorInvalidValue;
    permission = found->second.permission;
    return cudaSuccess;
}

Span mapping_at(const void* address) { return span_at(virtual_memory().mappings, address); }
Span reservation_at(const void* address) { return span_at(virtual_memory().reservations, address); }

}  // namespace kp::core
