// Complex numbers as pairs: x is the real part and y the imaginary one.
#pragma once
#include "kp/vectors.h"

using cuFloatComplex = float2;
using cuDoubleComplex = double2;
using cuComplex = cuFloatComplex;

#define KP_COMPLEX(C, T, f)                                                                 \
    inline C make_##C(T real, T imaginary) { return {real, imaginary}; }                    \
    inline T cuCreal##f(C z) { return z.x; }                                                \
    inline T cuCimag##f(C z) { return z.y; }                                                \
    inline T cuCabs##f(C z) { return __builtin_hypot##f(z.x, z.y); }                        \
    inline C cuConj##f(C z) { return {z.x, -z.y}; }                                         \
    inline C cuCadd##f(C a, C b) { return {a.x + b.x, a.y + b.y}; }                         \
    inline C cuCsub##f(C a, C b) { return {a.x - b.x, a.y - b.y}; }                         \
    inline C cuCmul##f(C a, C b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
    inline C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); }             \
    inline C cuCdiv##f(C a, C b) {                                                          \
        const long double x = b.x, y = b.y, square = x * x + y * y; /* Cannot overflow. */  \
        return {T((a.x * x + a.y * y) / square), T((a.y * x - a.x * y) / square)};          \
    }
KP_COMPLEX(cuFloatComplex, float, f)
KP_COMPLEX(cuDoubleComplex, double, )

inline cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
inline cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return {z.x, z.y}; }
inline cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) { return {float(z.x), float(z.y)}; }
