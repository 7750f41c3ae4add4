// CUDA's runtime API over the core. Its only state is each thread's last error and pending launches.
#pragma once

#include "../core/answers.h"
#include "../include/cuda_runtime_api.h"

namespace kp {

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

}  // namespace kp

using namespace kp;
