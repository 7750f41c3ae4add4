// What the race check remembers of the accesses of one launch, by address.
#pragma once

#include <cstring>

#include "mapping.h"

namespace kp::races {

enum class Kind : unsigned char { read, volatile_read, write, volatile_write, atomic, block_atomic };

struct Record {
    unsigned time;  // 0 for no access. It also tells the block.
    unsigned code;  // The low half of its address.
    unsigned short thread;
    Kind kind;
};

// All the memory of a launch's check. It is taken in order, and given back at once.
inline class Arena {
public:
    static constexpr size_t limit = size_t(1) << 30;

    // Zeroed. Callers ask `is_full` often enough for the slack to last.
    template <class T> T* take(size_t count) {
        const size_t bytes = (count * sizeof(T) + 15) & -16;
        used += bytes;
        return static_cast<T*>(memset(start + used - bytes, 0, bytes));
    }
    bool is_full() const { return used > limit; }

    void clear() {
        if (!start) start = map_guarded(limit + slack) - limit - slack;
        if (used > kept) madvise(start + kept, limit + slack - kept, MADV_DONTNEED);
        used = 0;
    }

private:
    static constexpr size_t slack = limit + (1 << 20), kept = 64 << 20;  // The lists may double once more.
    char* start;
    size_t used;
} arena;

template <class T> struct List {
    T* items = nullptr;
    size_t size = 0, capacity = 0;

    T* begin() const { return items; }
    T* end() const { return items + size; }

    void add(const T& item) {
        if (size == capacity) {
            T* larger = arena.take<T>(capacity = 2 * capacity + 16);
            if (size) memcpy(larger, items, size * sizeof(T));
            items = larger;
        }
        items[size++] = item;
    }

    // The first item later than `time`, of items in the order of their times.
    T* after(unsigned time) const {
        T *low = begin(), *high = end();
        while (low < high) {
            T* middle = low + (high - low) / 2;
            if (middle->time > time) high = middle;
            else low = middle + 1;
        }
        return low;
    }
};

// Of each sort of access, a cell keeps the latest and one other: that which is the hardest to order.
enum Plane { last_write, other_write, last_read, other_read, last_atomic, other_atomic, released, plane_count };

// Its cells are as wide as the narrowest access so far, and it has only the planes that were needed.
struct Page {
    static constexpr size_t bytes = 1024, widest_cell = 16;
    size_t number;
    Page* next;
    unsigned cell_bits;
    Record* planes[plane_count];

    void narrow_to(unsigned bits) {
        for (Record*& plane : planes) {
            if (!plane) continue;
            Record* finer = arena.take<Record>(bytes >> bits);
            for (size_t cell = 0; cell < bytes >> bits; ++cell) finer[cell] = plane[cell >> (cell_bits - bits)];
            plane = finer;
        }
        cell_bits = bits;
    }
};

struct Cell {
    Page& page;
    size_t index;

    const void* address() const { return reinterpret_cast<void*>(page.number * Page::bytes + index * bytes()); }
    unsigned bytes() const { return 1u << page.cell_bits; }

    const Record& operator[](Plane plane) const {
        static constexpr Record none = {};
        return page.planes[plane] ? page.planes[plane][index] : none;
    }
    void set(Plane plane, const Record& record) const {
        if (!page.planes[plane]) page.planes[plane] = arena.take<Record>(Page::bytes >> page.cell_bits);
        page.planes[plane][index] = record;
    }
};

class Shadow {
public:
    void clear() {
        for (Page** bucket : used_buckets) *bucket = nullptr;
        used_buckets = {};
    }

    Cell cell_at(size_t address) {
        Page& page = page_at(address / Page::bytes, __builtin_ctzll(Page::widest_cell));
        return {page, address % Page::bytes >> page.cell_bits};
    }

    // Stops early when the arena is full.
    template <class Visit> void for_cells(size_t start, size_t bytes, Visit visit) {
        const unsigned bits = __builtin_ctzll(start | bytes | Page::widest_cell);
        for (const size_t end = start + bytes; start < end && !arena.is_full();) {
            Page& page = page_at(start / Page::bytes, bits);
            do visit(Cell{page, start % Page::bytes >> page.cell_bits});
            while ((start += size_t(1) << page.cell_bits) < end && start % Page::bytes);
        }
    }

private:
    static constexpr size_t bucket_count = 262139;  // A prime, since buffers lie a power of two apart.
    Page* buckets[bucket_count];
    List<Page**> used_buckets;

    Page& page_at(size_t number, unsigned cell_bits) {
        Page*& first = buckets[number % bucket_count];
        Page* page = first;
        while (page && page->number != number) page = page->next;
        if (!page) {
            if (!first) used_buckets.add(&first);
            page = first = &(*arena.take<Page>(1) = {number, first, cell_bits, {}});
        }
        if (page->cell_bits > cell_bits) page->narrow_to(cell_bits);
        return *page;
    }
};

}  // namespace kp::races
