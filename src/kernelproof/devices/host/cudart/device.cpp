// Errors, and the one device.
#include "api.h"

namespace {

constexpr char unrecognized[] = "unrecognized error code";
size_t limits[] = {1 << 10, 1 << 20, 8 << 20};  // By cudaLimit. They are kept, and bind nothing.

cudaError_t check_device(int device) { return require(device == 0, cudaErrorInvalidDevice); }

}  // namespace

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

const char* cudaGetErrorString(cudaError_t error) {
#define KP_ERROR_WORDS(name, number, words) if (error == number) return words;
    KP_ERRORS(KP_ERROR_WORDS)
    return error ? unrecognized : "no error";
}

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
#define KP_GIVE_FACT(name, number, field, value) \
    if (attribute == number) return check_device(device) ?: give(answer, value);
        KP_DEVICE_FACTS(KP_GIVE_FACT)
        const core::Call call(nullptr);
        return core::not_supported("an attribute that cudaDeviceGetAttribute was asked for");
    });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
    return api([&] { return require(size_t(limit) < std::size(limits)) ?: give(value, limits[limit]); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
    return api([&] { return require(size_t(limit) < std::size(limits)) ?: give(limits + limit, value); });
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
