// CUDA's built-ins for a CPU compiler. Included before every source. Any standard header may follow it.
#pragma once

#define KERNELPROOF_HOST 1
#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 9
#define __CUDACC_VER_BUILD__ 0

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

#include <initializer_list>
#include <new>

#include "abi.h"

#define KP_HERE kp::Site{__builtin_FILE(), unsigned(__builtin_LINE())}
#define KP_CALLER const char *file = __builtin_FILE(), unsigned line = __builtin_LINE()
// A function that the C library may declare again.
#define KP_C extern "C" inline
// An overload that the C++ library may define too. Overload resolution then prefers that one.
#define KP_OVERLOAD template <int = 0> inline

namespace kp {
template <class T> struct Identity { using type = T; };
template <class T> using Exactly = typename Identity<T>::type;  // Takes no part in deduction.

template <bool Condition, class T> struct Enabled {};
template <class T> struct Enabled<true, T> : Identity<T> {};
template <bool Condition, class T = int> using If = typename Enabled<Condition, T>::type;

template <class T, class = int> constexpr bool is_number = false;
template <class T> constexpr bool is_number<T, If<!__is_class(T) && sizeof(T() * 1)>> = true;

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
void* malloc(size_t) noexcept;
void free(void*) noexcept;
}

[[noreturn]] inline void __trap(KP_CALLER) { kp::fault("trap", "__trap() was called", {file, line}); }

#include "../assert.h"
#include "saturating_casts.h"
#include "reports.h"
#include "tracing.h"
#include "vectors.h"
#include "integers.h"
#include "maths.h"
#include "floats.h"
#include "memory.h"
#include "barriers.h"
#include "entries.h"
