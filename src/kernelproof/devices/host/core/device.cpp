// The device as a whole: its start, its lock and its reset, and host code that touches its memory.
#include <signal.h>

#include <cstdio>
#include <cstdlib>

#include "streams.h"

namespace kp::core {
namespace {

pthread_mutex_t one_call = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
struct sigaction earlier_action;

[[noreturn]] void end_with(const char* symptom, const std::string& message) {
    report_fault(symptom, message);
    fflush(stdout);
    _exit(final_status(1));
}

// Returns if the address has nothing to do with the device.
void stop_host_code(const void* address) {
    const bool is_device_memory = memory().hidden.holds(address);
    if (!is_device_memory && !memory().shared.holds(address)) return;
    const Call call(nullptr);
    const Allocation* meant = memory().meant_by(address);
    if (!meant) return;
    const Diagnosis found = memory().diagnose(address, "host code" + Trace::here().at() + " touches memory", false);
    end_with(is_device_memory ? "device pointer in host code" : meant->is_live ? "memory fault" : found.symptom,
             found.message);
}

// Host code may use pinned and managed memory, within its bounds. Page protection sees to what is freed meanwhile.
void check_host_access(const Access& access) {
    static thread_local Allocation recent[4];
    static thread_local unsigned next;
    for (const Allocation& allocation : recent)
        if (allocation.holds(access.address, access.bytes)) return;
    const Call call(nullptr);
    if (const Allocation* known = memory().live(access.address, access.bytes)) {
        recent[next++ % std::size(recent)] = *known;
        return;
    }
    const std::string what = "host code" + Trace::here().at() + (access.writes ? " writes " : " reads ");
    const Diagnosis found = memory().diagnose(access.address, what + amount(access.bytes), access.writes);
    end_with(found.symptom, found.message);
}

// For the code that is not traced: that of .cpp files and of libraries.
void on_segmentation_fault(int number, siginfo_t* info, void* context) {
    if (info->si_code > 0) stop_host_code(info->si_addr);
    // A virtual machine, for one, goes on after a signal that it expects.
    if (earlier_action.sa_flags & SA_SIGINFO) return earlier_action.sa_sigaction(number, info, context);
    if (final_status(0) == 1) _exit(1);
    sigaction(number, &earlier_action, nullptr);
    raise(number);
}

}  // namespace

void start(bool are_read) {
    results_are_read = are_read;
    memory().hidden.watch([](const Access& access) { stop_host_code(access.address); });
    memory().shared.watch(check_host_access);
    is_sanitizing();
    struct sigaction action = {};
    action.sa_sigaction = on_segmentation_fault;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &earlier_action);
    record("start");
}

Call::Call(const void* caller) {
    pthread_mutex_lock(&one_call);
    api_caller = caller;
}

Call::~Call() { pthread_mutex_unlock(&one_call); }

Error Call::error() const {
    if (in_kernel()) return not_supported("calls of the API from a kernel");
    return in_callback ? cudaErrorNotPermitted : sticky;
}

bool is_sanitizing() {
    static const bool asked = *(getenv("KERNELPROOF_RUN_SANITIZED") ?: "");
    return asked;
}

void reset_device() {
    while (!streams().captures.empty()) close_capture(streams().captures.back());
    streams().made.items.clear();
    streams().events.items.clear();
    graphs().items.clear();
    forget_executables();
    const Trace trace = Trace::here();
    auto& known = memory().known;
    for (auto next = known.begin(); next != known.end();) {
        Allocation& allocation = (next++)->second;
        if (allocation.kind == Kind::registered) known.erase(allocation.start);
        else if (allocation.is_live && !allocation.is_variable()) memory().retire(allocation, trace);
    }
    if (sticky) sticky = cudaErrorDevicesUnavailable;  // Only a new process recovers from a fault.
}

}  // namespace kp::core
