// Runs the threads of one block. They run one after another on a single fiber; only a thread that reaches
// a barrier keeps that fiber, and the rest go on with a new one. So a kernel without barriers is a plain loop.
#pragma once

#include <cstring>

#include "../include/kp/abi.h"
#include "fibers.h"
#include "races.h"

namespace kp {

constexpr unsigned max_threads = 1024, max_parameters = 4096;

inline bool is_same_site(Site a, Site b) { return a.line == b.line && (a.file == b.file || !strcmp(a.file, b.file)); }

struct Thread {
    enum Wait { none, block, warp, converging, turn } wait;  // The last two are for __activemask and for spinning.
    uint3 index;
    Fiber* fiber;
    Site site;
    unsigned mask;
    u64 value;
};

struct Block {
    const Entry* entry;
    void* arguments[max_parameters];
    alignas(256) char argument_bytes[64 << 10];
    unsigned char poison;
    unsigned size;
    unsigned order[max_threads], turn_of[max_threads];
    Thread threads[max_threads];

    Fiber scheduler, fibers[max_threads];
    Fiber* running;
    unsigned fibers_used, started, current, waiting;
    u64 steps;  // How often a thread has started or waited in this launch.
    Votes votes;
    Lanes lanes;
    bool lanes_just_met;
    bool failed;
    const char* divergence;

    // False once a thread has faulted.
    bool run();

    void suspend(Thread::Wait wait, Site site, unsigned mask, u64 value) {
        Thread& thread = threads[current];
        thread = {wait, thread.index, running, site, mask, value};
        ++waiting, ++steps;
        running->switch_to(scheduler);
        if (divergence) fault("divergent barrier", divergence, site);
    }

    void select(unsigned number) {
        current = number;
        position.thread = threads[number].index;
        position.lane = number % 32;
        position.idle_steps = 0;
    }

private:
    void enter(Fiber& fiber) {
        running = &fiber;
        scheduler.switch_to(fiber);
        running = nullptr;
    }

    void resume(unsigned number) {
        select(number);
        threads[number].wait = Thread::none;
        --waiting;
        enter(*threads[number].fiber);
    }

    // The thread reports it, as only its stack has the user's line.
    bool diverged(unsigned number, const char* reason) {
        divergence = reason;
        resume(number);
        return false;
    }

    // The lanes that meet with thread `number`, or 0 while one is elsewhere. Ended threads are not waited for.
    unsigned meeting(unsigned number) const {
        const unsigned first = number & ~31u, mask = threads[number].mask;
        unsigned present = 0;
        for (unsigned lane = 0; lane < 32 && first + lane < size; ++lane) {
            const Thread& peer = threads[first + lane];
            if (!(mask >> lane & 1)) continue;
            if (turn_of[first + lane] >= started) return 0;
            if (peer.wait == Thread::none) continue;
            if (peer.wait != Thread::warp || peer.mask != mask) return 0;
            present |= 1u << lane;
        }
        return present;
    }

    void exchange(unsigned first, unsigned present) {
        lanes.present = present;
        lanes_just_met = true;
        memset(lanes.values, poison, sizeof lanes.values);
        for (unsigned lane = 0; lane < 32; ++lane)
            if (present >> lane & 1) lanes.values[lane] = threads[first + lane].value;
        for (unsigned turn = 0; turn < 32 && !failed; ++turn) {
            const unsigned lane = order[0] ? 31 - turn : turn;
            if (present >> lane & 1) resume(first + lane);
        }
    }

    // Whether any lanes met.
    bool run_warp(unsigned first) {
        bool met = false;
        for (unsigned peer = first; peer < first + 32 && peer < size && !failed;) {
            const unsigned present = threads[peer].wait == Thread::warp ? meeting(peer) : 0;
            if (present) exchange(first, present), met = true;
            peer = present ? first : peer + 1;
        }
        return met;
    }

    // A warp goes on as soon as it can, so that a shuffle does not stand in for a missing block barrier.
    void hurry_current_warp() {
        if (threads[current].wait == Thread::warp && meeting(current)) run_warp(current & ~31u);
    }

    // No lane of the warp can go on, so those at one __activemask are all that will come. The lowest line is first.
    void converge(unsigned first) {
        for (unsigned peer = first; peer < first + 32 && peer < size && !failed; ++peer)
            if (threads[peer].wait == Thread::turn) resume(peer);
        const Thread* leader = nullptr;
        unsigned present = 0;
        for (unsigned lane = 0; lane < 32 && first + lane < size; ++lane) {
            const Thread& peer = threads[first + lane];
            if (peer.wait != Thread::converging) continue;
            if (!leader || peer.site.line < leader->site.line) leader = &peer, present = 0;
            present |= unsigned(peer.value == leader->value) << lane;
        }
        if (!failed) exchange(first, present);
    }

    // Until every thread has ended or is at a block barrier.
    bool finish_warps() {
        for (bool again = true; again && !failed;) {
            const Thread* stuck = nullptr;
            again = false;
            for (unsigned turn = 0; turn < size && !failed; ++turn) {
                const unsigned number = order[turn];
                const Thread::Wait& wait = threads[number].wait;
                if (wait == Thread::none || wait == Thread::block) continue;
                again |= wait == Thread::turn;
                if (wait == Thread::turn) resume(number);
                again |= run_warp(number & ~31u) || wait == Thread::converging;
                if (wait == Thread::converging && !failed) converge(number & ~31u);
                if (wait == Thread::warp && !stuck) stuck = &threads[number];
            }
            if (stuck && !again && !failed)
                return diverged(stuck - threads, "lanes named in the mask never reach this warp operation");
        }
        return !failed;
    }

    bool pass_barrier() {
        const Site* site = nullptr;
        votes = {0, waiting};
        for (unsigned number = 0; number < size; ++number) {
            const Thread& thread = threads[number];
            if (thread.wait == Thread::none) continue;
            if (!site) site = &thread.site;
            if (!is_same_site(*site, thread.site))
                return diverged(number, "threads of one block wait at different barriers");
            votes.yes += thread.value;
        }
        if (site && races::active) races::pass_barrier();
        for (unsigned turn = 0; turn < size && !failed; ++turn) {
            if (threads[order[turn]].wait != Thread::block) continue;
            resume(order[turn]);
            hurry_current_warp();
        }
        return !failed;
    }
};

inline Block block;

}  // namespace kp
