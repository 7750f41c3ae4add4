// Which earlier accesses of a launch are sure to come before what a thread does now.
//
// One clock ticks at every barrier, fence and atomic, and blocks run one after another, so most answers are a
// comparison of times. Fences are the exception. An atomic passes on the time of the latest fence that its thread
// knows of, and whoever reads it comes after all that was fenced up to then. That orders a little too much, never
// too little, and needs one number for each thread where vector clocks would need one for each pair.
#pragma once

#include "../include/kp/abi.h"
#include "shadow.h"

namespace kp::races {

inline unsigned later(unsigned a, unsigned b) { return a > b ? a : b; }

// Times, which barriers share out.
struct Knowledge {
    unsigned fenced;    // The latest fence in this block.
    unsigned acquired;  // The latest fence that an atomic or a flag has told of.
    unsigned heard;     // The latest atomic whose result an atomic has read, fenced or not.

    void learn(const Knowledge& other) {
        *this = {later(fenced, other.fenced), later(acquired, other.acquired), later(heard, other.heard)};
    }
};

class Ordering {
public:
    struct BlockStart {
        unsigned time;
        uint3 index;
    };
    enum Distance { ordered, same_warp, same_block, other_block };

    unsigned now;
    Knowledge known[1024];

    void start_launch(unsigned threads) {
        if (has_warp_syncs) memset(synced, 0, size * sizeof *synced);
        size = threads, now = 0, has_warp_syncs = false;
        blocks = {}, fences = {};
    }

    void start_block(uint3 index) {
        block_start = barrier = ++now;
        blocks.add({now, index});
        memset(known, 0, size * sizeof *known);
    }

    // Threads that have ended count as having arrived.
    void pass_barrier() {
        barrier = ++now;
        for (unsigned thread = 1; thread < size; ++thread) known[0].learn(known[thread]);
        for (unsigned thread = 1; thread < size; ++thread) known[thread] = known[0];
    }

    void sync_warp(unsigned first, unsigned mask) {
        if (size - first < 32) mask &= (1u << (size - first)) - 1;
        has_warp_syncs = true;
        ++now;
        Knowledge joined = {};
        unsigned times[32] = {};
        for_lanes(mask, [&](unsigned lane) {
            joined.learn(known[first + lane]);
            for (unsigned other = 0; ~mask && other < 32; ++other)
                times[other] = later(times[other], synced[first + lane][other]);
        });
        for_lanes(mask, [&](unsigned lane) { times[lane] = now; });
        for_lanes(mask, [&](unsigned lane) {
            known[first + lane] = joined;
            memcpy(synced[first + lane], times, sizeof times);
        });
    }

    void fence(unsigned thread, bool block_only) {
        known[thread].fenced = ++now;
        Fence entry = {now, block_start, barrier, now, known[thread].acquired, (unsigned short)thread, block_only};
        fences.add(entry);
        for (unsigned lane = 0; has_warp_syncs && lane < 32; ++lane) {
            entry.thread = (thread & ~31u) + lane, entry.until = synced[thread][lane];
            if (entry.until > barrier) fences.add(entry);
        }
    }

    bool is_of_this_block(const Record& record) const { return record.time >= block_start; }
    bool is_since_barrier(const Record& record) const { return record.time >= barrier; }
    uint3 block_of(const Record& record) const { return blocks.after(record.time)[-1].index; }

    // Each block has shared memory of its own.
    Distance distance(const Record& earlier, unsigned thread, bool in_shared) const {
        Distance apart = other_block;
        if (is_of_this_block(earlier)) {
            if (earlier.time < barrier || earlier.thread == thread) return ordered;
            apart = earlier.thread / 32 == thread / 32 ? same_warp : same_block;
            if (apart == same_warp && earlier.time < synced[thread][earlier.thread % 32]) return ordered;
        } else if (!earlier.time || in_shared) return ordered;
        const unsigned acquired = known[thread].acquired;
        return earlier.time < acquired && is_fenced(earlier, acquired) ? ordered : apart;
    }

private:
    // It covers what its block did before `barrier`, and what `thread` did before `until`.
    struct Fence {
        unsigned time, block_start, barrier, until, acquired;
        unsigned short thread;
        bool block_only;
    };

    unsigned size, block_start, barrier;
    unsigned synced[1024][32];  // Up to when a thread comes after each lane of its warp.
    bool has_warp_syncs;
    List<BlockStart> blocks;
    List<Fence> fences;

    template <class Visit> static void for_lanes(unsigned mask, Visit visit) {
        for (; mask; mask &= mask - 1) visit(__builtin_ctz(mask));
    }

    bool is_fenced(const Record& record, unsigned acquired) const {
        unsigned fenced_in_block = ~0u;
        for (const Fence* fence = fences.after(record.time); fence < fences.end(); ++fence) {
            if (fence->time > acquired || fence->block_start > record.time) break;
            const bool covers = record.time < (record.thread == fence->thread ? fence->until : fence->barrier);
            if (!covers && fence->acquired < fenced_in_block) continue;
            if (!fence->block_only || is_of_this_block(record)) return true;
            if (fence->time < fenced_in_block) fenced_in_block = fence->time;
        }
        return false;
    }
};

inline Ordering ordering;

}  // namespace kp::races
