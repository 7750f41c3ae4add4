#include "races.h"

#include <initializer_list>

#include "block.h"
#include "faults.h"
#include "ordering.h"
#include "stale_reads.h"

namespace kp::races {
namespace {

constexpr unsigned last_tick = 0xffff0000;

// Two stores race only if their values differ, which shows once the second has been made.
struct Overwrite {
    Race race;
    unsigned bytes;
    char before[Page::widest_cell];
};

Shadow shadow;
List<Overwrite> overwrites;
StaleReads stale_reads;
Race found;
bool gave_up;

void stop_at(const Race& race) {
    found = race;
    active = false;
    block.failed = true;
    if (in_kernel()) leave_kernel();
}

void settle_overwrites() {
    for (const Overwrite& overwrite : overwrites)
        if (active && memcmp(overwrite.before, overwrite.race.address, overwrite.bytes)) stop_at(overwrite.race);
    overwrites.size = 0;
}

void keep_within_limits() {
    if (arena.is_full() || ordering.now > last_tick) gave_up = true, active = false;
}

// One access, against each cell that it touches.
struct Check {
    Record now;
    const void* code;
    bool in_shared;

    Ordering::Distance distance(const Record& other) const { return ordering.distance(other, now.thread, in_shared); }
    bool races(const Record& other) const { return distance(other) != Ordering::ordered; }
    bool is_just_before(const Record& other) const { return other.time == now.time && other.thread == now.thread; }
    Race race(Cell cell, const Record& earlier) const { return {cell.address(), code, earlier, now}; }
    Knowledge& known() const { return ordering.known[now.thread]; }

    const Record* racing(Cell cell, Plane last, Plane other) const {
        return races(cell[last]) ? &cell[last] : races(cell[other]) ? &cell[other] : nullptr;
    }

    void remember(Cell cell, Plane last, Plane other) const {
        const Ordering::Distance apart = distance(cell[last]);
        if (apart != Ordering::ordered && apart > distance(cell[other])) cell.set(other, cell[last]);
        cell.set(last, now);
    }

    unsigned released_at(Cell cell) const {
        return in_shared && !ordering.is_of_this_block(cell[released]) ? 0 : cell[released].time;
    }

    // Atomics on one address form a chain. A thread that has seen its end, as the last block does with its counter,
    // may reset the address, and may read it if the chain was fenced.
    const Record* racing_atomic(Cell cell, bool writes) const {
        const Record &last = cell[last_atomic], &poll = cell[last_read];
        if (!last.time) return nullptr;
        const bool seen = !races(last) || (poll.kind == Kind::volatile_read && poll.time > last.time && !races(poll));
        if (seen && (writes || released_at(cell))) return nullptr;
        return racing(cell, last_atomic, other_atomic);
    }

    // Volatile accesses to global memory may be a flag and its polling.
    bool is_polling(const Record& write, const Record& read) const {
        return !in_shared && write.kind == Kind::volatile_write && read.kind == Kind::volatile_read;
    }

    // After a fence, a volatile store is how a flag is raised or a lock is freed. A `+=` on shared memory is neither.
    bool is_signal(Cell cell) const { return known().fenced && !(in_shared && is_just_before(cell[last_read])); }

    // Nobody polled this: it is data, announced by an atomic that no fence preceded.
    bool lacks_fence(Cell cell) const { return !cell[last_read].time && known().heard >= cell[last_write].time; }

    void read(Cell cell) const {
        const Record& write = cell[last_write];
        if (now.kind == Kind::volatile_read) known().acquired = later(known().acquired, released_at(cell));
        if (is_just_before(write)) return;  // Its own store stands for it.
        if (races(write) && (!is_polling(write, now) || lacks_fence(cell))) stop_at(race(cell, write));
        if (now.kind == Kind::read)
            if (const Record* atomic = racing_atomic(cell, false)) stale_reads.suspect(race(cell, *atomic));
        remember(cell, last_read, other_read);
    }

    void write(Cell cell) const {
        for (Plane plane : {last_read, other_read})
            if (races(cell[plane]) && !is_polling(now, cell[plane])) stop_at(race(cell, cell[plane]));
        if (const Record* atomic = racing_atomic(cell, true)) stop_at(race(cell, *atomic));
        if (const Record* write = racing(cell, last_write, other_write)) {
            Overwrite overwrite = {race(cell, *write), cell.bytes()};
            memcpy(overwrite.before, cell.address(), cell.bytes());
            overwrites.add(overwrite);
        }
        remember(cell, last_write, other_write);
        for (Plane plane : {last_atomic, other_atomic, released})
            if (cell[plane].time) cell.set(plane, {});
    }

    void atomic(Cell cell, bool reads) const {
        if (reads) known().learn({0, released_at(cell), in_shared ? 0 : cell[last_atomic].time});
        if (const Record* write = racing(cell, last_write, other_write)) stop_at(race(cell, *write));
        for (Plane plane : {last_read, other_read})
            if (cell[plane].kind == Kind::read && races(cell[plane])) stale_reads.suspect(race(cell, cell[plane]));
        for (Plane plane : {last_atomic, other_atomic}) {
            const bool block_only = now.kind == Kind::block_atomic || cell[plane].kind == Kind::block_atomic;
            if (block_only && distance(cell[plane]) == Ordering::other_block) stop_at(race(cell, cell[plane]));
        }
        remember(cell, last_atomic, other_atomic);
        const unsigned fence = later(known().fenced, known().acquired);
        if (fence > cell[released].time) cell.set(released, {fence});
    }
};

}  // namespace

void start_launch(bool wanted, unsigned threads) {
    active = wanted, gave_up = false;
    found = {}, overwrites = {}, stale_reads = {};
    if (!wanted) return;
    shadow.clear();
    arena.clear();
    ordering.start_launch(threads);
}

void start_block() {
    ordering.start_block(position.block);
    keep_within_limits();
}

void end_block() { settle_overwrites(); }
void pass_barrier() { ordering.pass_barrier(), keep_within_limits(); }
void sync_warp(unsigned first, unsigned mask) { ordering.sync_warp(first, mask), keep_within_limits(); }
void fence(bool block_only) { ordering.fence(block.current, block_only), keep_within_limits(); }

void access(const Access& access, Kind kind, bool in_shared) {
    const Record now = {ordering.now, unsigned(size_t(access.code)), (unsigned short)block.current, kind};
    const Check check = {now, access.code, in_shared};
    const size_t start = size_t(access.address);
    const bool signals = kind == Kind::volatile_write && check.is_signal(shadow.cell_at(start));
    if (access.writes && overwrites.size) settle_overwrites();
    if (!access.writes) {
        shadow.for_cells(start, access.bytes, [&](Cell cell) { check.read(cell); });
    } else if (kind < Kind::atomic && !signals) {
        shadow.for_cells(start, access.bytes, [&](Cell cell) { check.write(cell); });
    } else {
        shadow.for_cells(start, access.bytes, [&](Cell cell) { check.atomic(cell, !signals); });
        ++ordering.now;
    }
    keep_within_limits();
}

void expect_stale_read(const void* address) {
    const Cell cell = shadow.cell_at(size_t(address));
    for (const Record& read : {cell[last_read], cell[other_read]}) {
        const bool is_own = read.kind == Kind::read && read.thread == block.current && ordering.is_since_barrier(read);
        if (is_own) stale_reads.allow(read);
    }
    keep_within_limits();
}

void forget(const void* address, size_t bytes) {
    shadow.for_cells(size_t(address), bytes, [](Cell cell) {
        for (int plane = 0; plane < plane_count; ++plane)
            if (cell[Plane(plane)].time) cell.set(Plane(plane), {});
    });
    keep_within_limits();
}

bool finish_launch() {
    active = false;
    if (found.code) return report(found);
    if (block.failed) return false;
    if (gave_up) return fail(not_checked, "races were not checked, as the launch outgrew the check's 1 GiB of records");
    const Race* race = stale_reads.first_unexcused();
    return !race || report(*race);
}

}  // namespace kp::races
