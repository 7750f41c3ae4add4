// CUDA's built-ins for a CPU compiler. Included before every source. Any standard header may follow it.
#pragma once

#define KERNELPROOF_HOST 1
#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 9
#define __CUDACC_VER_BUILD__ 0
#define CUDART_VERSION 12090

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
using clock_t = long;

#include "hide_capitals.h"

#include <initializer_list>
#include <new>

#include "abi.h"
#include "numbers.h"

#define KP_HERE kp::Site{__builtin_FILE(), unsigned(__builtin_LINE())}
#define KP_CALLER const char *file = __builtin_FILE(), unsigned line = __builtin_LINE()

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
clock_t clock() noexcept;
}
inline long long clock64() { return clock() * 1000ll; }  // Cycles at the 1 GHz of device_facts.h.

[[noreturn]] inline void __trap(KP_CALLER) { kp::fault("trap", "__trap() was called", {file, line}); }
[[noreturn]] inline void __brkpt(KP_CALLER) { kp::fault("trap", "__brkpt() was called", {file, line}); }

#include "../assert.h"
#include "saturating_casts.h"
#include "reports.h"
#include "tracing.h"
#include "vectors.h"
#include "integers.h"
#include "packed_integers.h"
#include "maths.h"
#include "special_functions.h"
#include "floats.h"
#include "memory.h"
#include "atomics.h"
#include "barriers.h"
#include "entries.h"

#include "restore_capitals.h"
