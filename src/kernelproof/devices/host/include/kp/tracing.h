// Closes the gaps in what GCC's -fsanitize=thread tells the runtime of a `traced` build.
#pragma once

#ifndef KP_TRACED
namespace kp { constexpr bool traced = false; }
#else
namespace kp { constexpr bool traced = true; }

// It leaves these to its sanitizer's library.
asm("memcpy = __tsan_memcpy; memmove = __tsan_memmove; memset = __tsan_memset");
#ifdef KP_MODULE  // The kernels of a whole program have a heap of their own.
asm("malloc = kp_traced_malloc");
#endif

// It misses a struct that a call takes from memory or returns to it, as in `y[i] = to_half(x)`, unless that is inlined.
#undef __global__
#define __global__ __attribute__((flatten))
#endif
