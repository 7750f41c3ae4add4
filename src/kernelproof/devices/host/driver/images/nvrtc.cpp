// NVRTC's API. The real NVRTC does the work, so a program's own cache stays good for a GPU. The source is kept.
#include <dlfcn.h>
#include <unistd.h>

#include <cstring>
#include <mutex>

#include "store.h"

namespace kp::images {
namespace {

using Program = struct ProgramTag*;
constexpr int internal_error = 11;

// Pairs of a word and its value, each ended by a zero byte. compiled.py reads them.
std::string field(const char* word, const char* value) { return word + ('\0' + std::string(value ?: "")) + '\0'; }

struct Programs {
    std::mutex lock;
    std::map<Program, std::string> records;
};

std::string record_of(Program program, const std::string& more = "") {
    const std::lock_guard held(core::lasting<Programs>().lock);
    return core::lasting<Programs>().records[program] += more;
}

void give_up(const std::string& reason) {
    const core::Call call(nullptr);
    core::report_not_run(reason);
}

// dlmopen, since dlopen would be sent back here.
void* real_function(const char* name) {
    static const char* const path = getenv("KERNELPROOF_STAND_IN_NVRTC") ?: "";
    static void* const library = *path ? dlmopen(LM_ID_BASE, path, RTLD_NOW | RTLD_DEEPBIND) : nullptr;
    if (!library)
        give_up("NVRTC is not installed: pip install 'kernelproof[cuda12]' (or 'kernelproof[cuda13]' for CUDA 13)");
    return library ? dlsym(library, name) : nullptr;
}

template <class... Arguments> int real(const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(real_function(name));
    return function ? function(arguments...) : internal_error;
}

std::string product(Program program, const std::string& getter) {
    size_t size = 0;
    real((getter + "Size").c_str(), program, &size);
    std::string bytes(size, 0);
    if (size) real(getter.c_str(), program, bytes.data());
    return bytes;
}

void keep(Program program, int count, const char* const* options) {
    const std::string ptx = product(program, "nvrtcGetPTX"), cubin = product(program, "nvrtcGetCUBIN");
    if (bytes_of(ptx.c_str()).empty()) return;  // It is meant for a linker.
    char folder[4096];
    std::string record =
        record_of(program) + field("ptx", ptx.c_str()) + field("folder", getcwd(folder, sizeof folder));
    for (int number = 0; number < count; ++number) record += field("option", options[number]);
    const std::string problem = keep_source(record, {bytes_of(ptx.c_str()), bytes_of(cubin.c_str())});
    if (!problem.empty()) give_up(problem);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int nvrtcCreateProgram(Program* program, const char* source, const char* name, int count, const char* const* headers,
                       const char* const* header_names) {
    if (const int error = real(__func__, program, source, name, count, headers, header_names)) return error;
    std::string record = field("source", source) + field("name", name);
    for (int number = 0; number < count; ++number)
        record += field("header name", header_names[number]) + field("header", headers[number]);
    record_of(*program, record);
    return 0;
}

int nvrtcAddNameExpression(Program program, const char* expression) {
    const int error = real(__func__, program, expression);
    if (!error) record_of(program, field("expression", expression));
    return error;
}

int nvrtcCompileProgram(Program program, int count, const char* const* options) {
    core::record("building");
    is_compiling = true;
    const int error = real(__func__, program, count, options);
    is_compiling = false;
    if (!error) keep(program, count, options);
    core::record("built");
    return error;
}

int nvrtcDestroyProgram(Program* program) {
    if (program) {
        const std::lock_guard held(core::lasting<Programs>().lock);
        core::lasting<Programs>().records.erase(*program);
    }
    return real(__func__, program);
}

const char* nvrtcGetErrorString(int error) {
    const auto function = reinterpret_cast<const char* (*)(int)>(real_function(__func__));
    return function ? function(error) : "NVRTC is not installed";
}

// None takes more than three pointers or integers.
#define KP_PASS_ON(name) \
    int nvrtc##name(void* first, void* second, void* third) { return real(__func__, first, second, third); }
#define KP_PRODUCT(name) KP_PASS_ON(Get##name) KP_PASS_ON(Get##name##Size)
KP_PRODUCT(PTX) KP_PRODUCT(CUBIN) KP_PRODUCT(LTOIR) KP_PRODUCT(NVVM) KP_PRODUCT(OptiXIR) KP_PRODUCT(ProgramLog)
KP_PASS_ON(Version) KP_PASS_ON(GetNumSupportedArchs) KP_PASS_ON(GetSupportedArchs) KP_PASS_ON(GetLoweredName)
KP_PASS_ON(GetPCHCreateStatus) KP_PASS_ON(GetPCHHeapSize) KP_PASS_ON(GetPCHHeapSizeRequired) KP_PASS_ON(SetPCHHeapSize)
KP_PASS_ON(SetFlowCallback)
}
#pragma GCC visibility pop

}  // namespace kp::images
