// CUDA's runtime API over the core. Its only state is each thread's last error and pending launches.
#pragma once

#include "../core/core.h"
#include "../include/cuda_runtime_api.h"

namespace kp {

constexpr int greatest_priority = -5;
inline thread_local cudaError_t last_error = cudaSuccess;

// The body of each function of the API.
template <class Body> cudaError_t api(Body body, const void* caller = __builtin_return_address(0)) {
    const core::Call call(caller);
    const cudaError_t error = call.error() ?: body();
    if (error) last_error = error;
    return error;
}

// For a function that goes on working after a fault.
template <class Body> inline cudaError_t always(Body body) {
    const cudaError_t error = body();
    if (error) last_error = error;
    return error;
}

template <class T, class Value> cudaError_t give(T* place, Value value) {
    if (!place) return cudaErrorInvalidValue;
    *place = T(value);
    return cudaSuccess;
}

inline cudaError_t require(bool holds, cudaError_t otherwise = cudaErrorInvalidValue) {
    return holds ? cudaSuccess : otherwise;
}

inline cudaDeviceProp properties() {
    cudaDeviceProp facts = {"kernelproof host device", core::total_memory()};
#define KP_SET_FIELD(name, number, field, value) facts.field = value;
    KP_DEVICE_FACTS(KP_SET_FIELD)
    return facts;
}

}  // namespace kp

using namespace kp;
