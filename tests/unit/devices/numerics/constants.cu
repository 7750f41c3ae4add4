// Constants, the layout of vector types, and cuComplex.h.
#include <cuComplex.h>
#include <math_constants.h>

#include "table.cuh"

#define C(name) table.add("CUDART_" #name, -1, 0, CUDART_##name);

#define LAYOUT(T) BITS(100 * sizeof(T) + alignof(T))
#define VECTORS(name)                                                                      \
    LAYOUT(name##1) LAYOUT(name##2) LAYOUT(name##3) LAYOUT(name##4)                        \
    BITS(make_##name##1(1).x) BITS(make_##name##2(1, 2).y) BITS(make_##name##3(1, 2, 3).z) \
    BITS(make_##name##4(1, 2, 3, 4).w)

#define PARTS(f, value) WITHIN(2, cuCreal##f(value)) WITHIN(2, cuCimag##f(value))
#define COMPLEX(f, a, b)                                                          \
    PARTS(f, cuCadd##f(a, b)) PARTS(f, cuCsub##f(a, b)) PARTS(f, cuCmul##f(a, b)) \
    PARTS(f, cuCdiv##f(a, b)) PARTS(f, cuCfma##f(a, b, a)) PARTS(f, cuConj##f(a)) WITHIN(2, cuCabs##f(a))

__device__ void all(Table& table, const Inputs&) {
    C(ZERO_F) C(NEG_ZERO_F) C(ONE_F) C(INF_F) C(NAN_F) C(MIN_DENORM_F) C(MAX_NORMAL_F) C(NORM_HUGE_F) C(TWO_TO_M126_F)
    C(TWO_TO_23_F) C(TWO_TO_24_F) C(TWO_TO_31_F) C(TWO_TO_32_F) C(TWO_TO_126_F) C(REMQUO_BITS_F) C(REMQUO_MASK_F)
    C(TRIG_PLOSS_F) C(ZERO) C(NEG_ZERO) C(ONE) C(INF) C(NAN) C(MIN_DENORM) C(TWO_TO_M1022) C(TWO_TO_M54) C(TWO_TO_23)
    C(TWO_TO_52) C(TWO_TO_53) C(TWO_TO_54) C(TRIG_PLOSS) C(DBL2INT_CVT) C(THIRD) C(TWOTHIRD) C(SQRT_TWO) C(SQRT_HALF)
    C(PI) C(PIO2) C(PIO4) C(3PIO4) C(2_OVER_PI) C(SQRT_2PI) C(SQRT_PIO2) C(SQRT_2OPI) C(L2E) C(L2T) C(LG2) C(LGE) C(LN2)
    C(LNT) C(LNPI) C(LN2_X_1024) C(LN2_X_1025) C(LN2_X_1075) C(LG2_X_1024) C(LG2_X_1075) C(SQRT_HALF_HI) C(SQRT_HALF_LO)
    C(PI_HI) C(PI_LO) C(PIO2_HI) C(PIO2_LO) C(PIO4_HI) C(PIO4_LO) C(SQRT_2PI_HI) C(SQRT_2PI_LO) C(SQRT_PIO2_HI)
    C(SQRT_PIO2_LO) C(L2E_HI) C(L2E_LO) C(LG2_HI) C(LG2_LO) C(LGE_HI) C(LGE_LO) C(LN2_HI) C(LN2_LO) C(LNT_HI) C(LNT_LO)
    C(THIRD_F) C(SQRT_TWO_F) C(SQRT_HALF_F) C(PI_F) C(PIO2_F) C(PIO4_F) C(3PIO4_F) C(2_OVER_PI_F) C(L2E_F) C(L2T_F)
    C(LG2_F) C(LGE_F) C(LN2_F) C(LNT_F) C(LNPI_F) C(SQRT_2_OVER_PI_F) C(SQRT_HALF_HI_F) C(SQRT_HALF_LO_F)

    VECTORS(char) VECTORS(uchar) VECTORS(short) VECTORS(ushort) VECTORS(int) VECTORS(uint) VECTORS(long) VECTORS(ulong)
    VECTORS(longlong) VECTORS(ulonglong) VECTORS(float) VECTORS(double)
    LAYOUT(dim3) LAYOUT(half) LAYOUT(half2) LAYOUT(nv_bfloat16) LAYOUT(nv_bfloat162) LAYOUT(__half2_raw)

    const cuFloatComplex a = make_cuFloatComplex(3, -7), b = make_cuComplex(1, 6);
    const cuDoubleComplex A = make_cuDoubleComplex(3, -7), B = cuComplexFloatToDouble(b);
    COMPLEX(f, a, b) COMPLEX(, A, B)
    BITS(cuComplexDoubleToFloat(make_cuDoubleComplex(0.1, 2))) BITS(make_cuFloatComplex(1, 2))
    BITS(cuComplexFloatToDouble(make_cuComplex(0.1f, 2)).x)
}
TABLE(constants, all)
