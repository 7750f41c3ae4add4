// Starts the threads of a block, and serves what each asks of the others.
#include "block.h"
#include "faults.h"

namespace kp {
namespace {

const Lanes& meet(Thread::Wait wait, unsigned mask, u64 value, Site site) {
    if (!(mask >> position.lane & 1)) fault("divergent barrier", "the mask leaves out the calling lane", site);
    block.suspend(wait, site, mask, value);
    return block.lanes;
}

void start_threads() {
    block.running->arrive();
    block.running->outermost_frame = __builtin_frame_address(0);
    while (block.started < block.size) {
        block.select(block.order[block.started++]);
        block.entry->call(block.entry->function, block.arguments);
    }
    block.running->switch_to(block.scheduler);
}

}  // namespace

bool Block::run() {
    fibers_used = started = waiting = 0;
    while (started < size && !failed) {
        Fiber& fiber = fibers[fibers_used];
        fiber.prepare(start_threads, fibers_used++);
        enter(fiber);
        hurry_current_warp();
    }
    while (waiting)
        if (!finish_warps() || !pass_barrier()) return false;
    return !failed;
}

Votes block_barrier(bool vote, Site site) {
    block.suspend(Thread::block, site, 0, vote);
    return block.votes;
}

const Lanes& warp_exchange(unsigned mask, u64 value, Site site) { return meet(Thread::warp, mask, value, site); }

void warp_barrier(unsigned mask, Site site) {
    meet(Thread::warp, mask, 0, site);
    // The first lane to go on does this for all.
    if (races::active && block.lanes_just_met) races::sync_warp(block.current & ~31u, mask);
    block.lanes_just_met = false;
}

// A GPU inlines, so two calls of one helper are two places. The whole chain of calls tells them apart.
unsigned active_lanes(Site site) {
    Calls calls;
    calls.add_callers(__builtin_frame_address(0));
    u64 place = 0;
    for (unsigned number = 0; number < calls.count; ++number) place = place * 1000003 + size_t(calls.code[number]);
    return meet(Thread::converging, ~0u, place, site).present;
}

void contend() {
    static u64 contended_in[max_threads];
    if (contended_in[block.current] == position.block_serial) return;
    contended_in[block.current] = position.block_serial;
    let_others_run();
}

void let_others_run() {
    position.idle_steps = 0;
    block.suspend(Thread::turn, {}, 0, 0);
}

}  // namespace kp
