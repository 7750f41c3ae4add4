#include "access_check.h"

#include <link.h>

#include <cstddef>
#include <cstring>

namespace kp::core {
namespace {

// A part of the program or of a library, as it lies in memory.
struct Segment {
    size_t start = 0, end = 0;
    bool is_constant = false;
};

Segment segment_of(const void* address) {
    Segment found = {size_t(address)};
    dl_iterate_phdr(
        [](dl_phdr_info* binary, size_t, void* context) {
            Segment& found = *static_cast<Segment*>(context);
            const size_t address = found.start;
            for (const auto* part = binary->dlpi_phdr; part < binary->dlpi_phdr + binary->dlpi_phnum; ++part) {
                const size_t start = binary->dlpi_addr + part->p_vaddr;
                const bool is_mapped = part->p_type == PT_LOAD || part->p_type == PT_GNU_RELRO;
                if (is_mapped && address - start < part->p_memsz && !found.is_constant)
                    found = {start, start + part->p_memsz, !(part->p_flags & PF_W)};
            }
            return int(found.end != 0);
        },
        &found);
    return found;
}

// A __shared__ variable is a static pointer to its memory, and a SharedVariable that starts with another.
bool describes_shared_memory(const Access& access, const Segment& segment) {
    if (access.bytes != sizeof(void*)) return false;
    for (const size_t offset : {size_t(0), offsetof(SharedVariable, used_by) - offsetof(SharedVariable, data)}) {
        const size_t word = size_t(access.address) - offset;
        if (word >= segment.start && is_shared(*reinterpret_cast<void* const*>(word))) return true;
    }
    return false;
}

}  // namespace

AccessCheck::AccessCheck(const Function& function, void* const* arguments)
    : reach(function.takes_structs ? 16 : 4096) {
    for (size_t number = 0; const size_t size = function.entry.parameters[number].size; ++number) {
        for (size_t offset = 0; offset + sizeof(void*) <= size; offset += sizeof(void*)) {
            const void* word;
            memcpy(&word, static_cast<const char*>(arguments[number]) + offset, sizeof word);
            const Allocation* known = memory().live(word);
            const bool is_hidden = known && known->kind == Kind::variable && !known->is_revealed;
            if (known ? is_hidden && !function.takes_structs : segment_of(word).is_constant)
                host_addresses.push_back(word);
        }
    }
}

bool AccessCheck::came_from_host(const Access& access) const {
    for (const void* address : host_addresses)
        if (size_t(access.address) - size_t(address) < reach) return true;
    return false;
}

bool AccessCheck::is_allowed(const Access& access) {
    if (came_from_host(access)) return false;
    if (const Allocation* known = memory().live(access.address, access.bytes)) {
        if (known->is_read_only) return !access.writes && remember_read(access);
        if (host_addresses.empty() || known->kind != Kind::variable)
            remember({size_t(known->start), size_t(known->start) + known->bytes});
        return true;
    }
    const Segment segment = segment_of(access.address);
    if (!segment.end || memory().live(access.address)) return false;
    // Constant data holds string literals, virtual tables and what the compiler has put there.
    if (segment.is_constant ? access.writes : !describes_shared_memory(access, segment)) return false;
    return remember_read(access);
}

bool AccessCheck::remember_read(const Access& access) {
    word_for(access) = {size_t(access.address), size_t(access.address) + access.bytes};
    return true;
}

Objection AccessCheck::look_up(const Access& access) {
    if (is_allowed(access)) return {};
    objected = access;
    return {"memory fault", ""};  // The words are found after the launch, where nothing is traced.
}

Diagnosis AccessCheck::diagnose() const {
    if (!objected.bytes) return {};
    const std::string access = (objected.writes ? "write of " : "read of ") + amount(objected.bytes);
    if (!came_from_host(objected)) return memory().diagnose(objected.address, access, objected.writes);
    if (const Allocation* variable = memory().live(objected.address)) return hidden_variable(access, *variable);
    return {"host pointer", access + " in the host's constant data, whose address was an argument"};
}

}  // namespace kp::core
