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
    unsigned idle_steps;
    u64 block_serial;  // Counts the blocks run by this process. 0 between launches.
    void* dynamic_shared;
    bool has_waited;  // In this launch, for the kernel before it.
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
    SharedVariable(u64 bytes, u64 alignment, const char* name);
    void use();  // Once for each block, or once at load outside a function.
    void* data;
    u64 bytes;
    u64 used_by = 0;  // A block's serial.
    SharedVariable* next = nullptr;
};
void use_dynamic_shared(void** pointer);
bool is_shared(const void* address);
bool is_local(const void* address);

struct Votes {
    unsigned yes, voters;
};
Votes block_barrier(bool vote, Site site);

struct Lanes {
    unsigned present;
    u64 values[32];  // Poison for the lanes that took no part.
};
const Lanes& warp_exchange(unsigned mask, u64 value, Site site);
void warp_barrier(unsigned mask, Site site);
unsigned active_lanes(Site site);

// A step that may belong to a loop that waits for another thread.
void let_others_run();
inline void idle() {
    if (++position.idle_steps == 256) let_others_run();
}

// Lets the others go first, once for each thread, so that a compare-and-swap can fail as it does on a GPU.
void contend();

// For `traced` builds. What lies between the first two is one access.
void begin_atomic(const void* address, u64 bytes, bool block_only);
void end_atomic();
void expect_stale_read(const void* address);
void note_fence(bool block_only);

// False in host code, even while another thread of the process runs a kernel.
bool in_kernel();

// The symptom of a launch that reached what the host device lacks, which is no fault of the kernel.
constexpr char not_run[] = "not run";

// Ends the launch, or in host code the process. Without a site of the user's, the line comes from the stack.
[[noreturn]] void fault(const char* symptom, const char* detail, Site site, const void* address = nullptr);

}  // namespace kp
#pragma GCC visibility pop
