// Launches a built entry point over its grid, and turns a fault inside it into a report.
#include <pthread.h>
#include <signal.h>

#include "block.h"

namespace kp {

// These two are mirrored in native.py.
struct Launch {
    const Entry* entry;
    u64 seed;
    unsigned grid[3], block[3], shared_bytes;
    enum Order : unsigned { forward, reversed, shuffled } order;
    unsigned poison;
};

struct Fault {
    char symptom[64], detail[256], site[1024];
    const void* address;
    uint3 block, thread;
};

Position position;

namespace {

constexpr size_t max_dynamic_shared = 256 << 10, max_parameters = 4096;
constexpr int caught_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};

pthread_mutex_t one_launch = PTHREAD_MUTEX_INITIALIZER;
pthread_t launcher;
Fault* report;
struct sigaction earlier_actions[NSIG];

// Shared memory that is declared outside any function.
SharedVariable* file_scope_variables;
struct Follower {
    void** pointer;
    Follower* next;
}* followers;

void record(const char* symptom, const char* detail, Site site, const void* address) {
    snprintf(report->symptom, sizeof report->symptom, "%s", symptom);
    snprintf(report->detail, sizeof report->detail, "%s", detail);
    if (site.file) snprintf(report->site, sizeof report->site, "%s:%u", site.file, site.line);
    report->address = address;
    report->block = position.block;
    report->thread = position.thread;
}

const void* faulting_code(void* context) {
#if defined(__x86_64__)
    return reinterpret_cast<void*>(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
#elif defined(__aarch64__)
    return reinterpret_cast<void*>(static_cast<ucontext_t*>(context)->uc_mcontext.pc);
#else
    return nullptr;
#endif
}

void on_signal(int number, siginfo_t* info, void* context) {
    if (!pthread_equal(pthread_self(), launcher) || !block.running || block.failed || info->si_code <= 0) {
        sigaction(number, &earlier_actions[number], nullptr);  // Not a kernel's doing.
        raise(number);
        return;
    }
    const void* code = faulting_code(context);
    if (number == SIGFPE) fault("division by zero", "an integer division is by zero, or overflows", {}, nullptr, code);
    if (number == SIGILL) fault("trap", "an illegal instruction was reached", {}, nullptr, code);
    fault("memory fault", "access to memory that is not mapped", {}, info->si_addr, code);
}

// The process's own handlers are displaced only while a kernel runs.
struct CatchSignals {
    stack_t earlier_stack;

    CatchSignals() {
        constexpr size_t bytes = 1 << 20;
        static const stack_t stack = {map_guarded(bytes) - bytes, 0, bytes};
        sigaltstack(&stack, &earlier_stack);
        struct sigaction action = {};
        action.sa_sigaction = on_signal;
        action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
        for (int number : caught_signals) sigaction(number, &action, &earlier_actions[number]);
    }
    ~CatchSignals() {
        for (int number : caught_signals) sigaction(number, &earlier_actions[number], nullptr);
        sigaltstack(&earlier_stack, nullptr);
    }
};

u64 next_random(u64& state) {
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return state >> 24;
}

void order_threads(const Launch& launch, u64& random) {
    unsigned count = 0;
    for (unsigned z = 0; z < launch.block[2]; ++z)
        for (unsigned y = 0; y < launch.block[1]; ++y)
            for (unsigned x = 0; x < launch.block[0]; ++x) block.threads[count++] = {Thread::none, {x, y, z}};
    block.size = count;
    for (unsigned turn = 0; turn < count; ++turn) {
        block.order[turn] = launch.order == Launch::reversed ? count - 1 - turn : turn;
        if (launch.order != Launch::shuffled) continue;
        const unsigned other = (next_random(random) & 0xffffffff) * (turn + 1) >> 32;
        block.order[turn] = block.order[other];
        block.order[other] = turn;
    }
    for (unsigned turn = 0; turn < count; ++turn) block.turn_of[block.order[turn]] = turn;
}

u64 common_divisor(u64 a, u64 b) { return b ? common_divisor(b, a % b) : a; }

// Blocks are visited in steps coprime to their count, which permutes any grid without a table.
u64 block_step(const Launch& launch, u64 count, u64& random) {
    if (launch.order != Launch::shuffled) return launch.order == Launch::forward ? 1 : count - 1;
    u64 step = next_random(random) % count;
    while (common_divisor(step, count) != 1) ++step;
    return step;
}

void* const* align_arguments(const Entry& entry, const char* packed) {
    alignas(256) static char values[max_parameters * 2];
    static void* pointers[max_parameters];
    size_t offset = 0, count = 0;
    for (const Parameter* parameter = entry.parameters; parameter->size; ++parameter) {
        const size_t size = parameter->size, lowest_bit = size & -size, alignment = lowest_bit < 256 ? lowest_bit : 256;
        offset = (offset + alignment - 1) & -alignment;
        pointers[count++] = memcpy(values + offset, packed, size);
        offset += size;
        packed += size;
    }
    return pointers;
}

// As close to the guard page at `end` as alignment allows. AddressSanitizer is told of the slack.
void* place_before(char* end, size_t bytes, size_t alignment) {
    char* start = end - ((bytes + alignment - 1) & -alignment);
    if (__asan_poison_memory_region) {
        char* page = reinterpret_cast<char*>(reinterpret_cast<size_t>(start) & -sysconf(_SC_PAGESIZE));
        __asan_poison_memory_region(page, end - page);
        __asan_unpoison_memory_region(start, bytes);
    }
    return start;
}

bool run_grid(const Launch& launch) {
    static u64 serial;
    static char* const shared_end = map_guarded(max_dynamic_shared);
    position.dynamic_shared = place_before(shared_end, launch.shared_bytes, 16);
    for (Follower* follower = followers; follower; follower = follower->next) *follower->pointer = position.dynamic_shared;
    position.grid_size = {launch.grid[0], launch.grid[1], launch.grid[2]};
    position.block_size = {launch.block[0], launch.block[1], launch.block[2]};

    u64 random = launch.seed;
    order_threads(launch, random);
    const u64 width = launch.grid[0], plane = width * launch.grid[1], count = plane * launch.grid[2];
    const u64 step = block_step(launch, count, random);
    u64 number = launch.order == Launch::forward ? 0 : step % count;
    for (u64 turn = 0; turn < count; ++turn, number = (number + step) % count) {
        position.block = {unsigned(number % width), unsigned(number % plane / width), unsigned(number / plane)};
        position.block_serial = ++serial;
        memset(position.dynamic_shared, block.poison, launch.shared_bytes);
        for (SharedVariable* variable = file_scope_variables; variable; variable = variable->next) variable->poison();
        if (!block.run()) return false;
    }
    return true;
}

}  // namespace

SharedVariable::SharedVariable(u64 bytes, u64 alignment) : bytes(bytes) {
    if (alignment < 16) alignment = 16;
    data = place_before(map_guarded(bytes + alignment), bytes, alignment);
}

void SharedVariable::poison() {
    memset(data, block.poison, bytes);
    poisoned_for = position.block_serial;
    if (poisoned_for) return;
    next = file_scope_variables;
    file_scope_variables = this;
}

void follow_dynamic_shared(void** pointer) {
    Follower* follower = static_cast<Follower*>(malloc(sizeof(Follower)));
    *follower = {pointer, followers};
    followers = follower;
}

Votes block_barrier(bool vote, Site site) {
    block.suspend(Thread::block, site, 0, vote);
    return block.votes;
}

const Lanes& warp_exchange(unsigned mask, u64 value, Site site) {
    if (!(mask >> position.lane & 1)) fault("divergent barrier", "the mask leaves out the calling lane", site);
    block.suspend(Thread::warp, site, mask, value);
    return block.lanes;
}

void fault(const char* symptom, const char* detail, Site site, const void* address, const void* code) {
    block.failed = true;
    record(symptom, detail, site, address);
    if (code && __sanitizer_symbolize_pc) __sanitizer_symbolize_pc(code, "%s:%l", report->site, sizeof report->site);
    block.running->switch_to(block.scheduler);
    __builtin_unreachable();
}

}  // namespace kp

#pragma GCC visibility push(default)
extern "C" {

// Held while a program loads, too: its file-scope shared memory registers itself.
void kp_lock() { pthread_mutex_lock(&kp::one_launch); }
void kp_unlock() { pthread_mutex_unlock(&kp::one_launch); }

// Null when all went well. The report is the calling thread's until its next launch.
const kp::Fault* kp_launch(const char* packed_launch, const char* packed_arguments) {
    using namespace kp;
    static thread_local Fault own_report;
    Launch launch;
    memcpy(&launch, packed_launch, sizeof launch);
    kp_lock();
    launcher = pthread_self();
    report = &own_report;
    memset(report->site, 0, sizeof report->site);
    block.entry = launch.entry;
    block.arguments = align_arguments(*launch.entry, packed_arguments);
    block.poison = launch.poison;
    block.failed = false;
    block.divergence = nullptr;
    const bool finished = (CatchSignals(), run_grid(launch));
    if (block.divergence) record("divergent barrier", block.divergence, block.threads[block.current].site, nullptr);
    for (unsigned used = 0; !finished && used < block.fibers_used; ++used) block.fibers[used].abandon();
    position.block_serial = 0;
    kp_unlock();
    return finished ? nullptr : &own_report;
}
}
#pragma GCC visibility pop
