#include "faults.h"

#include <pthread.h>

#include "accesses.h"
#include "block.h"
#include "division.h"

namespace kp {
namespace {

constexpr int caught_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};

pthread_t launcher;
struct sigaction earlier_actions[NSIG];
Fault report;
Calls calls_at_fault;

Calls interrupted_calls(const mcontext_t& machine) {
    Calls calls;
#if defined(__x86_64__)
    calls.add(reinterpret_cast<void*>(machine.gregs[REG_RIP]));
    // The C library's memcpy has no frame, so its caller is on top of the stack.
    char** top = reinterpret_cast<char**>(machine.gregs[REG_RSP]);
    if (block.running->holds(top)) calls.add(*top - 1);
    calls.add_callers(reinterpret_cast<void*>(machine.gregs[REG_RBP]));
#elif defined(__aarch64__)
    calls.add(reinterpret_cast<void*>(machine.pc));
    calls.add(reinterpret_cast<void*>(machine.regs[30] - 1));
    calls.add_callers(reinterpret_cast<void*>(machine.regs[29]));
#endif
    return calls;
}

void on_signal(int number, siginfo_t* info, void* context) {
    if (!pthread_equal(pthread_self(), launcher) || !block.running || block.failed || info->si_code <= 0) {
        sigaction(number, &earlier_actions[number], nullptr);  // Not a kernel's doing.
        raise(number);
        return;
    }
    mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
    if (number == SIGFPE && finish_division(machine, tracing.options.divides_by_zero)) return;
    const Calls calls = interrupted_calls(machine);
    if (number == SIGFPE) fail("division by zero", "an integer division is by zero", {}, nullptr, calls);
    else if (number == SIGILL) fail("trap", "an illegal instruction was reached", {}, nullptr, calls);
    else fail("memory fault", "access to memory that is not mapped", {}, info->si_addr, calls);
    leave_kernel();
}

const char* first_users_line(const Calls& calls) {
    for (unsigned number = 0; number < calls.count; ++number)
        if (const char* line = source_line(calls.code[number]); *line) return line;
    return "";
}

// There is no launch to end, so this does what a failed assert does.
[[noreturn]] void abort_host_code(const char* symptom, const char* detail, Site site, const void* code) {
    fflush(nullptr);
    if (site.file) fprintf(stderr, "%s:%u", site.file, site.line);
    else fputs(source_line(code), stderr);
    fprintf(stderr, ": %s in host code: %s\n", symptom, detail);
    abort();
}

}  // namespace

// Kernels and the runtime are built with frame pointers.
void Calls::add_callers(const void* frame) {
    while (count < capacity && block.running->holds(frame) && frame != block.running->outermost_frame) {
        char* const* saved = static_cast<char* const*>(frame);
        add(saved[1] - 1);
        frame = saved[0];
    }
}

void leave_kernel() {
    block.running->switch_to(block.scheduler);
    __builtin_unreachable();
}

bool in_kernel() { return Fiber::is_running(__builtin_frame_address(0)); }

bool fail(const char* symptom, const char* detail, Site site, const void* address, const Calls& calls) {
    block.failed = true;
    report = {"", "", "", address, position.block, position.thread};
    snprintf(report.symptom, sizeof report.symptom, "%s", symptom);
    snprintf(report.detail, sizeof report.detail, "%s", detail);
    if (site.file && is_users(site.file)) {
        const char* file = strncmp(site.file, "./", 2) ? site.file : site.file + 2;
        snprintf(report.site, sizeof report.site, "%s:%u", file, site.line);
    }
    calls_at_fault = calls;
    return false;
}

void fault(const char* symptom, const char* detail, Site site, const void* address) {
    if (!in_kernel()) abort_host_code(symptom, detail, site, static_cast<char*>(__builtin_return_address(0)) - 1);
    Calls calls;
    calls.add_callers(__builtin_frame_address(0));
    fail(symptom, detail, site, address, calls);
    leave_kernel();
}

const Fault& latest_fault() {
    if (!*report.site) snprintf(report.site, sizeof report.site, "%s", first_users_line(calls_at_fault));
    return report;
}

CatchSignals::CatchSignals() {
    constexpr size_t bytes = 1 << 20;
    static const stack_t stack = {map_guarded(bytes) - bytes, 0, bytes};
    launcher = pthread_self();
    sigaltstack(&stack, &earlier_stack);
    struct sigaction action = {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
    for (int number : caught_signals) sigaction(number, &action, &earlier_actions[number]);
}

CatchSignals::~CatchSignals() {
    for (int number : caught_signals) sigaction(number, &earlier_actions[number], nullptr);
    sigaltstack(&earlier_stack, nullptr);
}

}  // namespace kp
