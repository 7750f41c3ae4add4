// Finds two threads that touch one byte with nothing to order them. docs/races.md gives the rules.
#pragma once

#include "launch.h"
#include "shadow.h"

namespace kp::races {

// None of the others but `start_launch` and `finish_launch` may be called without it.
inline bool active;

void start_launch(bool wanted, unsigned threads);
void start_block();
void end_block();
void pass_barrier();
void sync_warp(unsigned first, unsigned mask);
void fence(bool block_only);
void access(const Access& access, Kind kind, bool in_shared);
// Before a conditional atomic.
void expect_stale_read(const void* address);
// For memory that the heap hands out anew.
void forget(const void* address, size_t bytes);
// False with a fault, whose lines are looked up here.
bool finish_launch();

struct Race {
    const void* address;
    const void* code;  // Of `later`, in full.
    Record earlier, later;
};

// Always false, like `fail`.
bool report(const Race& race);

// The whole address, given another in the same binary.
inline const void* code_of(const Record& record, const void* nearby) {
    return static_cast<const char*>(nearby) + int(record.code - unsigned(size_t(nearby)));
}

}  // namespace kp::races
