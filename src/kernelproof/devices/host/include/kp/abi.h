// What a built program and the runtime that launches it agree on.
#pragma once

struct uint3 {
    unsigned x, y, z;
};

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};

#pragma GCC visibility push(default)
namespace kp {

using u64 = unsigned long long;

struct Position {
    uint3 thread, block;
    dim3 block_size, grid_size;
    unsigned lane;
    u64 block_serial;  // Counts the blocks run by this process. 0 between launches.
    void* dynamic_shared;
};
extern Position position;

struct Parameter {
    int size;
    int kind;  // The letter of a NumPy dtype kind, or 'p' for a pointer.
};

struct Entry {
    void (*function)();
    void (*call)(void (*function)(), void* const* arguments);
    const Parameter* parameters;  // Ends at size 0.
};

struct Site {
    const char* file;
    unsigned line;
};

// One __shared__ variable. Its memory ends at a guard page.
struct SharedVariable {
    SharedVariable(u64 bytes, u64 alignment);
    void poison();
    void* data;
    u64 bytes;
    u64 poisoned_for = 0;
    SharedVariable* next = nullptr;
};
void follow_dynamic_shared(void** pointer);

struct Votes {
    unsigned yes, voters;
};
Votes block_barrier(bool vote, Site site);

struct Lanes {
    unsigned present;
    u64 values[32];  // Poison for the lanes that took no part.
};
const Lanes& warp_exchange(unsigned mask, u64 value, Site site);

// Ends the launch. Without a site, a sanitized build takes it from `code`.
[[noreturn]] void fault(const char* symptom, const char* detail, Site site, const void* address = nullptr,
                        const void* code = nullptr);

}  // namespace kp
#pragma GCC visibility pop
