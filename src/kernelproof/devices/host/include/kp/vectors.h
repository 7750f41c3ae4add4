// Vector types, aligned as on a GPU so that a misaligned access is caught.
#pragma once
#include "abi.h"

#define KP_VECTOR3(name, T) struct name##3 { T x, y, z; };
#define KP_VECTORS(name, T)                                                       \
    struct name##1 { T x; };                                                      \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                            \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
    constexpr name##1 make_##name##1(T x) { return {x}; }                         \
    constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }                 \
    constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }         \
    constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#define KP_ALL_VECTORS(name, T) KP_VECTOR3(name, T) KP_VECTORS(name, T)

KP_ALL_VECTORS(char, signed char)
KP_ALL_VECTORS(uchar, unsigned char)
KP_ALL_VECTORS(short, short)
KP_ALL_VECTORS(ushort, unsigned short)
KP_ALL_VECTORS(int, int)
KP_VECTORS(uint, unsigned)
KP_ALL_VECTORS(long, long)
KP_ALL_VECTORS(ulong, unsigned long)
KP_ALL_VECTORS(longlong, long long)
KP_ALL_VECTORS(ulonglong, unsigned long long)
KP_ALL_VECTORS(float, float)
KP_ALL_VECTORS(double, double)

// CUDA 13 names the alignment of its 32-byte vectors.
#define KP_ALIGNED_VECTOR(name, T, bytes)                       \
    struct alignas(bytes) name##4_##bytes##a { T x, y, z, w; }; \
    constexpr name##4_##bytes##a make_##name##4_##bytes##a(T x, T y, T z, T w) { return {x, y, z, w}; }
#define KP_WIDE_VECTORS(name, T) KP_ALIGNED_VECTOR(name, T, 16) KP_ALIGNED_VECTOR(name, T, 32)
KP_WIDE_VECTORS(long, long)
KP_WIDE_VECTORS(ulong, unsigned long)
KP_WIDE_VECTORS(longlong, long long)
KP_WIDE_VECTORS(ulonglong, unsigned long long)
KP_WIDE_VECTORS(double, double)
