// A vast range of addresses, in which allocations lie far apart and a freed address is not used again for long.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "../runtime/launch.h"
#include "../runtime/mapping.h"

namespace kp::core {

class Arena {
public:
    explicit Arena(size_t most_bytes) : size(most_bytes) {
        if (address_limit() / 8 < size) size = address_limit() / 8 & -table;
        while (size > far && (base = map(nullptr, size, PROT_NONE)) == MAP_FAILED) size /= 2;
        if (base == MAP_FAILED) base = nullptr, size = 0;
        cursor = base;
    }

    bool holds(const void* address) const { return size_t(address) - size_t(base) < size; }

    // Null if there is no room. Each wide gap costs a page table, so they are for the first thousand.
    char* take(size_t bytes, size_t least_alignment = 1) {
        const bool is_wide = slots.size() < 1024 && size > 1024 * far;
        const size_t gap = is_wide ? far + 2 * std::min(bytes, 1024 * far) : 4 * page;
        const size_t alignment = std::max(least_alignment, is_wide ? table : page);
        for (int rounds = 0; rounds < 2;) {
            char* start = up(cursor + gap, alignment);
            if (start + bytes + gap > base + size) {
                cursor = base, ++rounds;
                continue;
            }
            const auto next = slots.lower_bound(cursor);
            if (next == slots.end() || next->first >= start + bytes + gap) {
                cursor = slots[start] = up(start + bytes + gap, alignment);
                return start;
            }
            cursor = next->second;
        }
        return nullptr;
    }

    // The pages go back to the system.
    void clear(char* start) { clear(start, slots.at(start) - start); }
    void clear(char* start, size_t bytes) { map(start, bytes, protection()); }
    bool show_file(char* start, size_t bytes, int file, size_t offset) {
        return mmap(start, bytes, protection(), MAP_SHARED | MAP_FIXED, file, offset) != MAP_FAILED;
    }
    void give_back(char* start) { slots.erase(start); }

    bool protect(const void* start, size_t bytes, bool accessible) {
        char* first = reinterpret_cast<char*>(size_t(start) & -page);
        const size_t length = static_cast<const char*>(start) + bytes - first;
        return is_open || !mprotect(first, length, accessible ? PROT_READ | PROT_WRITE : PROT_NONE);
    }

    // For a launch.
    bool open() { return is_open = protect(base, size, true); }

    // Closing takes time for each page in use, so after very many launches on much memory it is only done at times.
    void close(size_t bytes_in_use) {
        const size_t cost = bytes_in_use / page + 16 * slots.size();
        if ((credit += pages_earned) < cost) return;
        credit -= cost;
        is_open = false;
        protect(base, size, false);
    }

    void watch(void (*hook)(const Access&)) const { watch_host_accesses(base, size, hook); }

private:
    static constexpr size_t far = 32 << 20, table = 2 << 20, pages_earned = 256;

    int protection() const { return is_open ? PROT_READ | PROT_WRITE : PROT_NONE; }
    static char* up(char* address, size_t alignment) {
        return reinterpret_cast<char*>((size_t(address) + alignment - 1) & -alignment);
    }
    static char* map(void* at, size_t bytes, int protection) {
        const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0);
        return static_cast<char*>(mmap(at, bytes, protection, flags, -1, 0));
    }

    const size_t page = sysconf(_SC_PAGESIZE);
    size_t size;
    char *base = nullptr, *cursor;
    bool is_open = false;
    size_t credit = 1 << 20;
    std::map<char*, char*> slots;  // From each start to the end of the gap after it.
};

}  // namespace kp::core
