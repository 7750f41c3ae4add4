#pragma once
#include "kp/narrow_floats.h"

using __nv_bfloat16 = kp::Narrow<8>;
using __nv_bfloat162 = kp::NarrowPair<8>;
using __nv_bfloat16_raw = kp::NarrowRaw<8>;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

KP_NARROW_CONVERSIONS(bfloat16, __nv_bfloat16, __nv_bfloat162)
