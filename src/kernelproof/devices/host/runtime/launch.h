// Launching kernels from native code. The runtime's library exports all of this.
#pragma once

#include <cstddef>

#include "../include/kp/abi.h"

#pragma GCC visibility push(default)
namespace kp {

constexpr unsigned max_static_shared = 48 << 10, max_block_shared = 227 << 10;

// Shape, Options and Fault are mirrored in native.py.
struct Shape {
    dim3 grid, block;
    unsigned shared_bytes = 0;
};

// A load, a store or an atomic of a `traced` build.
struct Access {
    const void* address;
    size_t bytes;
    bool writes;
    const void* code;  // For `source_line`.
};

// No symptom allows the access. The texts are copied at once.
struct Objection {
    const char* symptom = nullptr;
    const char* detail = nullptr;
};

struct Options {
    u64 seed = 0;
    enum Order : unsigned { forward, reversed, shuffled } order = forward;  // Of the blocks, and of their threads.
    unsigned poison = 0xff;                    // The byte that fills shared memory when a block starts.
    unsigned shared_limit = max_block_shared;  // For static and dynamic shared memory together.
    bool starts_early = false;                 // A GPU would not wait for the launch before, so the kernel must.
    // The rest works on `traced` builds only.
    bool find_races = false;
    bool divides_by_zero = false;  // As a GPU does, where otherwise that is a fault.
    // Asked before each access, unless that is to the thread's stack, shared memory or the runtime's own state.
    Objection (*check_access)(void* context, const Access&) = nullptr;
    void* context = nullptr;
    // If not 0, the launch is given up once its first blocks show that it would take more. See `Block::steps`.
    u64 most_steps = 0;
};

// For `check_access`: until the launch ends, it need not be asked about these bytes, of which `access` was one.
void allow(const Access& access, size_t start, size_t bytes);
void forget_allowed();

// The symptom of a launch that ran to its end, but was too large for `find_races`.
constexpr char not_checked[] = "races not checked";

// The symptom of one that was given up for `most_steps`.
constexpr char too_long[] = "too long";

struct Fault {
    char symptom[64], detail[1024];
    char site[512];  // The user's "file:line", or empty.
    const void* address;
    uint3 block, thread;
};

// Runs the whole grid, after any other thread's launch. The caller has checked the shape against CUDA's limits.
// Null when all went well. The report is the calling thread's until its next launch.
const Fault* launch(const Entry& entry, const Shape& shape, void* const* arguments, const Options& options = {});

// The innermost "file:line" at `code` that lies neither in our headers nor in the system's, or "". It lasts for ever.
// Each new address starts a process, so this is for reports.
const char* source_line(const void* code);

// Whether this source file or library is neither ours nor the system's.
bool is_users(const char* path);

// Tells `hook` of what traced code does to these bytes outside kernels, on any thread. Two ranges at most.
void watch_host_accesses(const void* start, size_t bytes, void (*hook)(const Access&));

}  // namespace kp

// To be held while a library of kernels loads, since its file-scope shared memory registers itself.
extern "C" void kp_lock();
extern "C" void kp_unlock();
#pragma GCC visibility pop
