// Decides on each load and store of a running kernel.
#pragma once

#include <vector>

#include "allocations.h"

namespace kp::core {

class AccessCheck {
public:
    AccessCheck(const Function& function, void* const* arguments);

    static Objection check(void* context, const Access& access) {
        AccessCheck& self = *static_cast<AccessCheck*>(context);
        for (const Range& range : self.recent)
            if (range.holds(access)) return allow(access, range.start, range.end - range.start), Objection{};
        return !access.writes && self.word_for(access).holds(access) ? Objection{} : self.look_up(access);
    }

    // After a kernel has freed something.
    void forget() {
        for (Range& range : recent) range = {};
        forget_allowed();
    }

    // Of the access that was objected to, if any was. No symptom otherwise.
    Diagnosis diagnose() const;

private:
    struct Range {
        size_t start = 0, end = 0;
        bool holds(const Access& access) const {
            return size_t(access.address) - start < end - start && access.bytes <= end - size_t(access.address);
        }
    };

    Objection look_up(const Access& access);
    bool is_allowed(const Access& access);
    bool came_from_host(const Access& access) const;
    bool remember_read(const Access& access);  // Returns true.
    void remember(Range range) { recent[next++ % std::size(recent)] = range; }
    Range& word_for(const Access& access) { return words[size_t(access.address) / 4 % std::size(words)]; }

    Range recent[8];  // Allocations.
    Range words[256];  // What has been read of data that may not be written.
    unsigned next = 0;
    std::vector<const void*> host_addresses;  // Arguments that point at memory which kernels may reach by name only.
    size_t reach;  // How far such memory is taken to go. Not far, where an address may be a leftover in a struct.
    Access objected = {};
};

}  // namespace kp::core
