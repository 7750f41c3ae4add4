// Launches a built entry point over its grid.
#include <pthread.h>

#include "accesses.h"
#include "block.h"
#include "faults.h"
#include "races.h"
#include "shared.h"

namespace kp {

Position position;

namespace {

pthread_mutex_t one_launch = PTHREAD_MUTEX_INITIALIZER;

u64 next_random(u64& state) {
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return state >> 24;
}

void order_threads(dim3 size, Options::Order order, u64& random) {
    unsigned count = 0;
    for (unsigned z = 0; z < size.z; ++z)
        for (unsigned y = 0; y < size.y; ++y)
            for (unsigned x = 0; x < size.x; ++x) block.threads[count++] = {Thread::none, {x, y, z}};
    block.size = count;
    for (unsigned turn = 0; turn < count; ++turn) {
        block.order[turn] = order == Options::reversed ? count - 1 - turn : turn;
        if (order != Options::shuffled) continue;
        const unsigned other = (next_random(random) & 0xffffffff) * (turn + 1) >> 32;
        block.order[turn] = block.order[other];
        block.order[other] = turn;
    }
    for (unsigned turn = 0; turn < count; ++turn) block.turn_of[block.order[turn]] = turn;
}

u64 common_divisor(u64 a, u64 b) { return b ? common_divisor(b, a % b) : a; }

// Blocks are visited in steps coprime to their count, which permutes any grid without a table.
u64 block_step(Options::Order order, u64 count, u64& random) {
    if (order != Options::shuffled) return order == Options::forward ? 1 : count - 1;
    u64 step = next_random(random) % count;
    while (common_divisor(step, count) != 1) ++step;
    return step;
}

// The caller's arguments may be unaligned, and lie in memory that a kernel may not read.
void* const* copy_arguments(const Entry& entry, void* const* arguments) {
    size_t offset = 0;
    for (size_t number = 0; const size_t size = entry.parameters[number].size; ++number) {
        const size_t lowest_bit = size & -size, alignment = lowest_bit < 256 ? lowest_bit : 256;
        offset = (offset + alignment - 1) & -alignment;
        if (number == max_parameters || offset + size > sizeof block.argument_bytes) return nullptr;
        block.arguments[number] = memcpy(block.argument_bytes + offset, arguments[number], size);
        offset += size;
    }
    return block.arguments;
}

bool run_grid(const Shape& shape, const Options& options) {
    static u64 serial;
    position.grid_size = shape.grid;
    position.block_size = shape.block;
    position.has_waited = false;
    u64 random = options.seed;
    order_threads(shape.block, options.order, random);
    const u64 width = shape.grid.x, plane = width * shape.grid.y, count = plane * shape.grid.z;
    const u64 step = block_step(options.order, count, random);
    u64 number = options.order == Options::forward ? 0 : step % count;
    for (u64 turn = 0; turn < count; ++turn, number = (number + step) % count) {
        position.block = {unsigned(number % width), unsigned(number % plane / width), unsigned(number / plane)};
        position.block_serial = ++serial;
        shared::start_block();
        if (races::active) races::start_block();
        if (block.run() && races::active) races::end_block();
        if (block.failed) return false;
        block.steps += block.size;
        const bool is_telling = options.most_steps && block.steps > options.most_steps / 64 && turn < count / 2;
        if (is_telling && double(block.steps) / (turn + 1) * count > options.most_steps) return fail(too_long, "");
    }
    if (!options.starts_early || position.has_waited) return true;
    return fail("missing wait", "the launch may start early, but no thread waits for the kernel before it");
}

bool run(const Entry& entry, const Shape& shape, void* const* arguments, const Options& options) {
    block.entry = &entry;
    block.poison = options.poison;
    block.failed = false;
    block.steps = 0;
    block.divergence = nullptr;
    position.block = position.thread = {};
    if (!copy_arguments(entry, arguments)) return fail("too many parameters", "the arguments take too many bytes");
    if (!shared::start_launch(shape.shared_bytes, options.shared_limit)) return false;
    tracing = {options};
    races::start_launch(options.find_races, shape.block.x * shape.block.y * shape.block.z);
    const bool finished = (CatchSignals(), run_grid(shape, options));
    for (unsigned used = 0; !finished && used < block.fibers_used; ++used) block.fibers[used].abandon();
    position.block_serial = 0;
    return races::finish_launch();
}

}  // namespace

const Fault* launch(const Entry& entry, const Shape& shape, void* const* arguments, const Options& options) {
    static thread_local Fault report;
    kp_lock();
    const bool finished = run(entry, shape, arguments, options);
    if (!finished) report = latest_fault();
    kp_unlock();
    return finished ? nullptr : &report;
}

}  // namespace kp

void kp_lock() { pthread_mutex_lock(&kp::one_launch); }
void kp_unlock() { pthread_mutex_unlock(&kp::one_launch); }

// For native.py, which packs a Shape after the Options, and the arguments end to end.
extern "C" [[gnu::visibility("default")]] const kp::Fault* kp_launch(const kp::Entry* entry, const char* settings,
                                                                     char* packed_arguments) {
    kp::Options options;
    kp::Shape shape;
    memcpy(&options, settings, sizeof options);
    memcpy(&shape, settings + sizeof options, sizeof shape);
    void* arguments[kp::max_parameters];
    for (size_t number = 0; number < kp::max_parameters && entry->parameters[number].size; ++number) {
        arguments[number] = packed_arguments;
        packed_arguments += entry->parameters[number].size;
    }
    return kp::launch(*entry, shape, arguments, options);
}
