// Precedes each .cu file of a whole program.
#pragma once

#include "cuda.h"

// What nvcc includes unasked.
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../cuda_runtime.h"
#include "kernels.h"

// These stay in the preprocessed text, for the translation to find.
#undef __global__
#undef __device__
#undef __host__
#undef __constant__
#undef __managed__
#undef __launch_bounds__
#define __global__ __global__
#define __device__ __device__
#define __host__ __host__
#define __constant__ __constant__
#define __managed__ __managed__
#define __launch_bounds__(...) __launch_bounds__(__VA_ARGS__)
