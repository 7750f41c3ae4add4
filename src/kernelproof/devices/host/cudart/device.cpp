// Errors, and the one device.
#include "api.h"

constexpr char unrecognized[] = "unrecognized error code";

cudaError_t cudaPeekAtLastError() {
    const core::Call call(nullptr);
    if (last_error) core::refusal_was_read();
    return last_error;
}

cudaError_t cudaGetLastError() {
    const cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}

const char* cudaGetErrorName(cudaError_t error) {
#define KP_ERROR_NAME(name, number, words) if (error == number) return "cudaError" #name;
    KP_ERRORS(KP_ERROR_NAME)
    return error ? unrecognized : "cudaSuccess";
}

const char* cudaGetErrorString(cudaError_t error) { return words_for(error) ?: unrecognized; }

cudaError_t cudaDriverGetVersion(int* version) { return always([&] { return give(version, CUDART_VERSION); }); }
cudaError_t cudaRuntimeGetVersion(int* version) { return cudaDriverGetVersion(version); }
cudaError_t cudaGetDeviceCount(int* count) { return always([&] { return give(count, 1); }); }
cudaError_t cudaGetDevice(int* device) { return always([&] { return give(device, 0); }); }
cudaError_t cudaSetDevice(int device) { return always([&] { return check_device(device); }); }
cudaError_t cudaSetDeviceFlags(unsigned flags) { return api([&] { return require(flags <= 0xff); }); }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache kind) { return api([&] { return require(unsigned(kind) < 4); }); }
cudaError_t cudaDeviceSynchronize() { return api(core::synchronize_device); }

cudaError_t cudaDeviceReset() {
    const core::Call call(__builtin_return_address(0));
    if (call.error() == cudaErrorNotPermitted) return last_error = call.error();
    core::reset_device();
    return last_error = cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* facts, int device) {
    return always([&] { return check_device(device) ?: give(facts, properties()); });
}

cudaError_t cudaDeviceGetAttribute(int* answer, cudaDeviceAttr attribute, int device) {
    return always([&] {
        if (const int* value = device_attribute(attribute)) return check_device(device) ?: give(answer, *value);
        const core::Call call(nullptr);
        return core::not_supported("an attribute that cudaDeviceGetAttribute was asked for");
    });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
    return api([&] { return require(limit_of(limit)) ?: give(value, *limit_of(limit)); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
    return api([&] { return give(limit_of(limit), value); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
    return api([&] {
        give(least, 0);
        give(greatest, greatest_priority);
        return cudaSuccess;
    });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
    return always([&] { return check_device(device) ?: check_device(peer) ?: give(can, 0); });
}
