#pragma once
#include "kp/narrow_floats.h"

using __half = kp::Narrow<5>;
using __half2 = kp::NarrowPair<5>;
using __half_raw = kp::NarrowRaw<5>;
using half = __half;
using half2 = __half2;

KP_NARROW_CONVERSIONS(half, __half, __half2)
