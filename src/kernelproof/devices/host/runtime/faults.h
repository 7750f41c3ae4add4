// Turns what goes wrong in a kernel into a report.
#pragma once

#include <signal.h>

#include "launch.h"

namespace kp {

// Code addresses of the running thread, innermost first.
struct Calls {
    static constexpr unsigned capacity = 24;
    const void* code[capacity];
    unsigned count = 0;

    void add(const void* address) {
        if (count < capacity) code[count++] = address;
    }
    void add_callers(const void* frame);
};

// Like `fault`, for code that runs between the kernel's threads. Returns false.
bool fail(const char* symptom, const char* detail, Site site = {}, const void* address = nullptr, const Calls& = {});

// Back to the scheduler for good, once the launch has failed.
[[noreturn]] void leave_kernel();

// With its source line, which is looked up here because a kernel's stack is no place to start a process.
const Fault& latest_fault();

// The process's own handlers are displaced only while a kernel runs.
struct CatchSignals {
    CatchSignals();
    ~CatchSignals();
    stack_t earlier_stack;
};

}  // namespace kp
