// Closes the gaps in what GCC's -fsanitize=thread tells the runtime of a `traced` build.
#pragma once

#ifndef KP_TRACED
namespace kp { constexpr bool traced = false; }
#else
namespace kp { constexpr bool traced = true; }

// It leaves these to its sanitizer's library.
asm("memcpy = __tsan_memcpy; memmove = __tsan_memmove; memset = __tsan_memset");
// These give results through pointers, from code that is not traced.
#define KP_TRACED_MATHS(name) asm(#name " = kp_traced_" #name "; " #name "f = kp_traced_" #name "f");
KP_TRACED_MATHS(frexp) KP_TRACED_MATHS(modf) KP_TRACED_MATHS(remquo) KP_TRACED_MATHS(sincos)
#ifdef KP_MODULE  // The kernels of a whole program have a heap of their own.
asm("malloc = kp_traced_malloc");
#endif

// It misses a struct that a call takes from memory or returns to it, as in `y[i] = to_half(x)`, unless that is inlined.
#undef __global__
#define __global__ __attribute__((flatten))
#endif
