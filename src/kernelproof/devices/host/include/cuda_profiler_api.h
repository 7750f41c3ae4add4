// No profiler is ever attached, and then these do nothing on a GPU either.
#pragma once

#include "driver_types.h"

inline cudaError_t cudaProfilerStart() { return cudaSuccess; }
inline cudaError_t cudaProfilerStop() { return cudaSuccess; }
