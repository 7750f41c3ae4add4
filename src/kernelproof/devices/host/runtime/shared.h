// Shared memory. Each variable has a slot of its own in one reserved range, so that an address tells its variable.
#pragma once

#include "launch.h"

namespace kp::shared {

constexpr size_t slot_bytes = 512 << 10, slot_count = 16384;

struct Slot {
    char* start;
    size_t bytes;
    const char* name;  // Null for dynamic shared memory.
};

inline char* range;
inline size_t slots_used;
inline Slot slots[slot_count];

// The variable that `address` lies in or near, or null.
inline const Slot* slot_of(const void* address) {
    const size_t number = (size_t(address) - size_t(range)) / slot_bytes;
    return number < slots_used ? &slots[number] : nullptr;
}

// Such as "byte 12 of the shared variable tile".
void describe(const Slot& slot, const void* address, char* text, size_t size);

// False after a fault.
bool start_launch(unsigned dynamic_bytes, unsigned limit);
void start_block();

}  // namespace kp::shared
