// The driver's start, and what it says of its one device.
#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <utility>

#include "../images/images.h"
#include "api.h"

namespace kp::driver {
namespace {

enum class Life { new_process, started, forked };
std::atomic<Life> life = Life::new_process;

constexpr int virtual_memory_attribute = 102, last_attribute = 147;
constexpr char bus_id[] = "0000:00:00.0";

}  // namespace

bool is_initialized() { return life == Life::started; }

}  // namespace kp::driver

KP_API cuInit(unsigned flags) {
    if (images::is_compiling) return cudaErrorNoDevice;  // NVRTC looks for a driver, to share that one's cache.
    if (flags) return cudaErrorInvalidValue;
    if (life == Life::forked) return cudaErrorInitializationError;
    const core::Call call(nullptr);
    if (life == Life::started) return cudaSuccess;
    core::start(true);
    pthread_atfork(nullptr, nullptr, [] { life = Life::forked; });
    life = Life::started;
    return cudaSuccess;
}

// The private tables through which NVIDIA's own runtime and libraries reach the driver.
KP_API cuGetExportTable(const void**, const void*) {
    if (images::is_compiling) return cudaErrorNotSupported;
    Dl_info caller = {};
    dladdr(__builtin_return_address(0), &caller);
    const std::string path = caller.dli_fname ?: "", name = path.substr(path.rfind('/') + 1);
    const core::Call call(nullptr);
    if (static bool has_said; std::exchange(has_said, true)) return cudaErrorNotSupported;
    if (name.rfind("libnvrtc", 0) == 0)
        return core::report_not_run("the program has loaded " + path + " itself, so kernelproof cannot see what it "
                                    "compiles. If an RPATH leads there, link with -Wl,--enable-new-dtags");
    return core::report_not_run(
        "the program uses NVIDIA's own CUDA runtime (in " + name + "), as CuPy, PyTorch and cuDNN do, and that cannot "
        "run on the host device. Use NVRTC and the driver API, or build the program with `kernelproof cxx`");
}

KP_API cuGetProcAddress_v2(const char* name, void** function, int wanted, u64 flags, int* status) {
    constexpr u64 per_thread = 2;
    if (!name || !function || wanted > version || flags > per_thread) return cudaErrorInvalidValue;
    *function = exported(name, wanted, flags == per_thread);
    return give(status, !*function), cudaSuccess;
}

KP_API cuGetProcAddress(const char* name, void** function, int wanted, u64 flags) {
    return cuGetProcAddress_v2(name, function, wanted, flags, nullptr) ?: require(*function, cudaErrorSymbolNotFound);
}

KP_API cuDriverGetVersion(int* answer) { return give(answer, version); }
KP_API cuDeviceGetCount(int* count) { return query([&] { return give(count, 1); }); }
KP_API cuDeviceGet(int* device, int ordinal) { return query([&] { return check_device(ordinal) ?: give(device, 0); }); }

KP_API cuDeviceGetName(char* name, int size, int device) {
    return query([&] {
        if (const Error error = check_device(device) ?: require(name && size > 0)) return error;
        return snprintf(name, size, "%s", properties().name), cudaSuccess;
    });
}

KP_API cuDeviceGetPCIBusId(char* text, int size, int device) {
    return query([&] {
        if (const Error error = check_device(device) ?: require(text && size > 0)) return error;
        return snprintf(text, size, "%s", bus_id), cudaSuccess;
    });
}

// The domain and the function may be left out.
KP_API cuDeviceGetByPCIBusId(int* device, const char* text) {
    return query([&] {
        const bool is_ours = text && strchr(text, ':') && !text[strspn(text, bus_id)];
        return require(text) ?: require(is_ours, cudaErrorInvalidDevice) ?: give(device, 0);
    });
}

KP_API cuDeviceGetUuid_v2(char* uuid, int device) {
    return query([&] {
        return check_device(device) ?: require(uuid) ?: (memcpy(uuid, properties().name, 16), cudaSuccess);
    });
}
KP_ALIAS(cuDeviceGetUuid, cuDeviceGetUuid_v2)

KP_API cuDeviceTotalMem_v2(size_t* bytes, int device) {
    return query([&] { return check_device(device) ?: give(bytes, core::total_memory()); });
}

// The attributes that the table lacks are abilities and texture limits, of which the host device has none.
KP_API cuDeviceGetAttribute(int* answer, int attribute, int device) {
    const int* value = device_attribute(attribute);
    return query([&] {
        return check_device(device) ?: require(attribute > 0 && attribute <= last_attribute) ?:
               give(answer, value ? *value : attribute == virtual_memory_attribute);
    });
}

KP_API cuDeviceComputeCapability(int* major, int* minor, int device) {
    return query([&] {
        return check_device(device) ?: give(major, properties().major) ?: give(minor, properties().minor);
    });
}

KP_API cuDeviceCanAccessPeer(int* can, int device, int peer) {
    return query([&] { return check_device(device) ?: check_device(peer) ?: give(can, 0); });
}

// No profiler is attached, and then these do nothing on a GPU either.
KP_API cuProfilerStart() { return in_context([] { return cudaSuccess; }); }
KP_ALIAS(cuProfilerStop, cuProfilerStart)
