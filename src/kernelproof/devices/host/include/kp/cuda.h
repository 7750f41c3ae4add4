// CUDA's built-ins for a CPU compiler. Included before every program, so it avoids the standard library.
#pragma once

#define KERNELPROOF_HOST 1

#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_assume(condition) ((void)0)
#define __assume(condition) ((void)0)

using size_t = __SIZE_TYPE__;
using ptrdiff_t = __PTRDIFF_TYPE__;

#include "abi.h"

#define KP_HERE kp::Site{__builtin_FILE(), unsigned(__builtin_LINE())}
#define KP_CALLER const char *file = __builtin_FILE(), unsigned line = __builtin_LINE()

namespace kp {
template <class T> struct Identity { using type = T; };
template <class T> using Exactly = typename Identity<T>::type;  // Takes no part in deduction.

template <class To, class From> inline To bit_cast(const From& from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}
}  // namespace kp

static const uint3& threadIdx = kp::position.thread;
static const uint3& blockIdx = kp::position.block;
static const dim3& blockDim = kp::position.block_size;
static const dim3& gridDim = kp::position.grid_size;
constexpr int warpSize = 32;

extern "C" {
int printf(const char*, ...);
void* memcpy(void*, const void*, size_t) noexcept;
void* memset(void*, int, size_t) noexcept;
}

[[noreturn]] inline void __trap(KP_CALLER) { kp::fault("trap", "__trap() was called", {file, line}); }
#define assert(condition) ((condition) ? (void)0 : kp::fault("assertion failed", #condition, KP_HERE))

#include "saturating_casts.h"
#include "reports.h"
#include "vectors.h"
#include "integers.h"
#include "floats.h"
#include "memory.h"
#include "barriers.h"
#include "entries.h"
