#pragma once

template <class T>
__device__ T negated(T value) { return -value; }

__device__ inline float doubled(float value) { return value * 2; }

inline int blocks_for(long long count) { return int((count + 63) / 64); }
