// Launches: CUDA's limits, the checks while a kernel runs, and the fault that it may end in.
#include <cstring>
#include <fstream>

#include "access_check.h"
#include "streams.h"

namespace kp::core {
namespace {

AccessCheck* running;

// "void scale(T*, int) [with T = float]" gives "scale [with T = float]".
std::string name_of(const Function& function) {
    const std::string signature = function.signature;
    const size_t start = signature.rfind("void ", 0) == 0 ? 5 : 0, arguments = signature.rfind(") [");
    const std::string name = signature.substr(start, signature.find('(', start + 1) - start);
    return arguments == signature.npos ? name : name + signature.substr(arguments + 1);
}

// Source that was handed over as text lies in no file of the user's, so its line is quoted.
std::string place_of(const Function& function, const std::string& site) {
    const size_t colon = site.rfind(':');
    if (!function.source_folder || colon == site.npos) return site;
    std::ifstream file(function.source_folder + ("/" + site.substr(0, colon)));
    std::string line;
    for (int number = atoi(&site[colon + 1]); number > 0 && std::getline(file, line);) --number;
    line.erase(0, line.find_first_not_of(" \t"));
    line.erase(line.find_last_not_of(" \t\r") + 1);
    return file ? text("%s (`%.120s%s`)", site.c_str(), line.c_str(), line.size() > 120 ? "..." : "") : site;
}

void record_launch(const Function& function) {
    static const bool records_each = getenv("KERNELPROOF_REPORT_EACH_LAUNCH");
    if (static bool has_run; records_each || !has_run) record("kernel", "", name_of(function)), has_run = true;
}

std::string triple(uint3 index) { return text("(%u, %u, %u)", index.x, index.y, index.z); }

Error check_shape(const Function& function, const Shape& shape) {
    const dim3 grid = shape.grid, block = shape.block;
    const u64 threads = u64(block.x) * block.y * block.z;
    const auto refuse = [&](Error error, const std::string& why) {
        return refuse_launch(error, name_of(function) + why, threads && grid.x && grid.y && grid.z);
    };
    if (grid.x - 1 >= 0x7fffffff || grid.y - 1 >= 65535 || grid.z - 1 >= 65535)
        return refuse(cudaErrorInvalidConfiguration, " cannot have a grid of " + triple(grid));
    if (block.x - 1 >= 1024 || block.y - 1 >= 1024 || block.z - 1 >= 64 || threads > 1024)
        return refuse(cudaErrorInvalidConfiguration, " cannot have a block of " + triple(block));
    if (threads > function.max_threads)
        return refuse(cudaErrorInvalidValue, text(" has __launch_bounds__(%u), and was given %llu threads",
                                                  function.max_threads, threads));
    const unsigned limit = function.max_dynamic_shared < 0 ? max_static_shared : function.max_dynamic_shared;
    if (shape.shared_bytes > limit)
        return refuse(cudaErrorInvalidValue, text(" may have %u bytes of dynamic shared memory, and was given %u "
                                                  "(see its function attributes)", limit, shape.shared_bytes));
    return cudaSuccess;
}

// What a GPU would say. Where it would go on, as after a race, the launch counts as failed.
Error error_for(const std::string& symptom) {
    if (symptom == "assertion failed") return cudaErrorAssert;
    if (symptom == "misaligned access") return cudaErrorMisalignedAddress;
    const bool is_address = symptom == "memory fault" || symptom.find("bounds") != symptom.npos;
    return is_address ? cudaErrorIllegalAddress : cudaErrorLaunchFailure;
}

Error give_up(const std::string& reason) {
    const Error error = report_not_run(reason);
    return results_are_read ? error : cudaSuccess;
}

struct Launch {
    const Function& function;
    Shape shape;
    std::vector<std::string> arguments;
    Trace trace;
    bool is_captured;

    Error run() const {
        std::vector<void*> pointers;
        for (const std::string& argument : arguments) pointers.push_back(const_cast<char*>(argument.data()));
        AccessCheck check(function, pointers.data());
        Options options;
        options.shared_limit = function.max_dynamic_shared < 0 ? max_static_shared : max_block_shared;
        options.find_races = is_sanitizing();
        options.divides_by_zero = true;
        static const u64 most_steps = atoll(getenv("KERNELPROOF_MOST_STEPS") ?: "0");
        options.most_steps = most_steps;
        options.check_access = AccessCheck::check;
        options.context = running = &check;
        record_launch(function);
        if (!memory().hidden.open()) out_of_memory();
        const Fault* fault = kp::launch(function.entry, shape, pointers.data(), options);
        memory().hidden.close(memory().used);
        if (!fault) return cudaSuccess;
        // The static part is known only once the kernel has declared it.
        if (!strcmp(fault->symptom, "too much shared memory") && !is_captured)
            return refuse_launch(cudaErrorInvalidValue, name_of(function) + ": " + fault->detail, true);
        if (!strcmp(fault->symptom, too_long))
            return give_up("a launch would take too long on the host device: a larger --timeout runs it");
        if (!strcmp(fault->symptom, not_run))
            return give_up(text("%s %s, so the host device cannot run the kernel %s", fault->site, fault->detail,
                                name_of(function).c_str()));
        if (!strcmp(fault->symptom, not_checked)) report_unchecked(name_of(function) + ": " + fault->detail);
        else report(*fault, check.diagnose());
        return cudaSuccess;
    }

    void report(const Fault& fault, Diagnosis found) const {
        if (!found.symptom) {
            found = {fault.symptom, fault.detail};
            if (const Allocation* meant = fault.address ? memory().meant_by(fault.address) : nullptr)
                found.message += text(", at offset %td of %s", static_cast<const char*>(fault.address) - meant->start,
                                      meant->describe().c_str());
        }
        if (fault.address == reinterpret_cast<void*>(-1))
            found.message += ", and the pointer holds the poison of new memory";
        const std::string origin = trace.at(), place = place_of(function, fault.site);
        sticky = error_for(fault.symptom);
        report_fault(found.symptom, text("%s%s%s; in the kernel %s, block %s, thread %s%s%s", place.c_str(),
                                         *fault.site ? ": " : "", found.message.c_str(), name_of(function).c_str(),
                                         triple(fault.block).c_str(), triple(fault.thread).c_str(),
                                         is_captured ? ", replayed by a graph" : "",
                                         origin.empty() ? "" : (", launched" + origin).c_str()));
    }
};

}  // namespace

Error launch(const Function& function, const Shape& shape, void* const* arguments, cudaStream_t handle) {
    Stream* stream;
    if (const Error error = stream_for_work(handle, stream))
        return refuse_launch(error, name_of(function) + " was given a stream that cannot take work", false);
    if (const Error error = check_shape(function, shape))
        return stream->capture ? stream->capture->invalidate(error) : error;
    Launch launch = {function, shape, {}, Trace::here(), stream->capture != nullptr};
    for (size_t number = 0; const size_t size = function.entry.parameters[number].size; ++number)
        launch.arguments.emplace_back(static_cast<const char*>(arguments[number]), size);
    return launch.is_captured ? submit(handle, cudaGraphNodeTypeKernel, [launch] { launch.run(); }) : launch.run();
}

void* allocate_for_kernel(size_t bytes) {
    const Allocation* allocation = memory().add(bytes ?: 1, Kind::kernel_heap);
    return allocation ? allocation->start : nullptr;
}

void release_for_kernel(void* pointer) {
    if (!pointer) return;
    Allocation* allocation = memory().starting_at(pointer);
    if (!allocation || allocation->kind != Kind::kernel_heap || !allocation->is_live)
        fault("memory fault", "a free of what no kernel has allocated, or a second free", {}, pointer);
    memory().retire(*allocation, Trace::here());
    running->forget();
}

}  // namespace kp::core
