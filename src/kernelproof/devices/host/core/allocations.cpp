#include "allocations.h"

#include <cstring>

namespace kp::core {
namespace {

constexpr size_t gap_after_variable = 64, null_page = 1 << 16;

size_t distance(const Allocation& allocation, const void* address) {
    const char* at = static_cast<const char*>(address);
    if (at < allocation.start) return allocation.start - at;
    return allocation.holds(at) ? 0 : at - allocation.start - allocation.bytes + 1;
}

}  // namespace

std::string Allocation::describe() const {
    if (is_variable())
        return text("the %s %s (%s)", is_read_only ? "constant" : "variable", name, amount(bytes).c_str());
    const std::string origin = made.at(), end = is_live ? "" : freed.at();
    if (kind == Kind::mapped)
        return text("a %smapping of %s", is_read_only ? "read-only " : "", amount(bytes).c_str()) +
               (is_closed ? ", to which the device has not been given access" : is_live ? "" : ", unmapped" + end);
    const char* word = kind == Kind::managed ? "managed" : is_on_device() ? "device" : "pinned";
    return text("a %s allocation of %s", word, amount(bytes).c_str()) + (origin.empty() ? "" : ", allocated" + origin) +
           (is_live ? "" : ", freed" + end);
}

Diagnosis hidden_variable(const std::string& access, const Allocation& variable) {
    return {"host pointer", access + " through the host's address of " + variable.describe() +
                                ", which on a GPU is not the one that cudaGetSymbolAddress gives"};
}

size_t total_memory() { return size_t(sysconf(_SC_PHYS_PAGES)) / 2 * sysconf(_SC_PAGESIZE); }
size_t free_memory() { return total_memory() - memory().used; }

Allocation* Allocations::add(size_t bytes, Kind kind) {
    char* start = bytes <= free_memory() ? arena_of(kind).take(bytes) : nullptr;
    if (!start && bytes <= free_memory() && address_limit() != RLIM_INFINITY)
        remark("allocations may take an eighth of what `ulimit -v` allows, so one was refused");
    if (!start) return nullptr;
    known.erase(known.lower_bound(start), known.lower_bound(start + bytes));  // The arena has come round.
    Allocation& allocation = known[start] = {start, bytes, kind, false};
    allocation.made = Trace::here();
    return revive(allocation) ? &allocation : nullptr;
}

bool Allocations::revive(Allocation& allocation) {
    if (shared.holds(allocation.start) && !shared.protect(allocation.start, allocation.bytes, true)) return false;
    const Exposed exposed(allocation.start, allocation.bytes);
    memset(allocation.start, poison, allocation.bytes);
    used += allocation.bytes;
    return allocation.is_live = true;
}

void Allocations::retire(Allocation& allocation, const Trace& trace) {
    allocation.is_live = false;
    allocation.freed = trace;
    used -= allocation.bytes;
    arena_of(allocation.kind).clear(allocation.start);
    if (!allocation.is_graphs) arena_of(allocation.kind).give_back(allocation.start);
}

Allocation* Allocations::starting_at(const void* address) {
    const auto found = known.find(address);
    return found == known.end() ? nullptr : &found->second;
}

Allocation* Allocations::live(const void* address, size_t bytes) {
    const auto after = known.upper_bound(address);
    if (after == known.begin()) return nullptr;
    Allocation& allocation = std::prev(after)->second;
    return allocation.is_live && allocation.holds(address, bytes) ? &allocation : nullptr;
}

Allocation* Allocations::meant_by(const void* address) {
    const auto after = known.upper_bound(address);
    Allocation* nearest = after == known.begin() ? nullptr : &std::prev(after)->second;
    if (!hidden.holds(address) && !shared.holds(address))
        return nearest && distance(*nearest, address) <= gap_after_variable ? nearest : nullptr;
    const bool is_next_nearer =
        after != known.end() && (!nearest || distance(after->second, address) < distance(*nearest, address));
    Allocation* meant = is_next_nearer ? &after->second : nearest;
    const Span reservation = reservation_at(address);
    const bool is_apart = meant && reservation.start && reservation_at(meant->start).start != reservation.start;
    return is_apart ? nullptr : meant;
}

Diagnosis Allocations::diagnose(const void* address, const std::string& access, bool writes) {
    if (const Allocation* meant = meant_by(address)) {
        const std::string message = text("%s at offset %td of %s", access.c_str(),
                                         static_cast<const char*>(address) - meant->start, meant->describe().c_str());
        if (meant->holds(address) && (meant->is_closed || (writes && meant->is_read_only)))
            return {"memory fault", message};
        if (!meant->is_live && meant->holds(address)) return {"use after free", message};
        return {writes ? "out-of-bounds write" : "out-of-bounds read", message};
    }
    if (const Span range = reservation_at(address); range.start)
        return {"memory fault", text("%s at offset %td of a reservation of %s, where nothing is mapped", access.c_str(),
                                     static_cast<const char*>(address) - range.start, amount(range.bytes).c_str())};
    if (size_t(address) < null_page) return {"memory fault", access + " through a null pointer"};
    unsigned char resident;
    if (mincore(reinterpret_cast<void*>(size_t(address) & -sysconf(_SC_PAGESIZE)), 1, &resident))
        return {"memory fault", access + " through a wild pointer, far from any allocation"};
    return {"host pointer", access + " in host memory, which is not a device, pinned or managed allocation"};
}

}  // namespace kp::core
