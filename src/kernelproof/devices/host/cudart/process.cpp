// A whole program's start and exit status.
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "api.h"

// These take the place of the C library's, so that no way out hides a fault.
extern "C" void _exit(int status) {
    for (status = core::final_status(status);;) syscall(SYS_exit_group, status);
}
extern "C" void _Exit(int status) noexcept { _exit(status); }

namespace {

[[gnu::constructor(101)]] void start() { core::start(false); }

void end_if_status_changes() {
    if (const int status = core::final_status(0)) _exit(status);
}

// After the program's own handlers and destructors, which may still use the device.
[[gnu::destructor(101)]] void end() {
    std::cout.flush();
    fflush(nullptr);
    end_if_status_changes();
}

[[gnu::constructor(102)]] void watch_quick_exit() { at_quick_exit(end_if_status_changes); }

}  // namespace
