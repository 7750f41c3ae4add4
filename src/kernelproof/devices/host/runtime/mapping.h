// Memory straight from the system, with guard pages.
#pragma once

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>

namespace kp {

// What `ulimit -v` allows this process. Addresses count, even those with no memory behind them.
inline size_t address_limit() {
    rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

[[noreturn]] inline void out_of_memory() {
    const bool is_limited = address_limit() != RLIM_INFINITY;
    fprintf(stderr, "kernelproof: the host device is out of %s\n",
            is_limited ? "addresses: raise or remove the limit that `ulimit -v` sets" : "memory");
    _exit(2);
}

// Addresses only: any access faults.
inline char* reserve(size_t bytes) {
    void* start = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) out_of_memory();
    return static_cast<char*>(start);
}

inline void make_usable(char* start, size_t bytes) {
    if (mprotect(start, bytes, PROT_READ | PROT_WRITE)) out_of_memory();
}

// The end of at least `bytes` of memory that lies between two guard pages.
inline char* map_guarded(size_t bytes) {
    const size_t page = sysconf(_SC_PAGESIZE), usable = (bytes + page - 1) / page * page;
    char* start = reserve(usable + 2 * page) + page;
    make_usable(start, usable);
    return start + usable;
}

}  // namespace kp
