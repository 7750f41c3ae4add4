// The test programs print what they observe, so that a GPU's output can be the expected one.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>

// The name of the call's error, which is then cleared.
#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
#define VALUE(...) printf("%s: %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

inline void show(const char* call, cudaError_t error) {
    printf("%s: %s\n", call, cudaGetErrorName(error));
    cudaGetLastError();
}

inline void heading(const char* words) { printf("-- %s\n", words); }

template <class T> T* device_array(size_t count) {
    T* pointer;
    cudaMalloc(&pointer, count * sizeof(T));
    cudaMemset(pointer, 0, count * sizeof(T));
    cudaDeviceSynchronize();
    return pointer;
}

template <class T> T fetched(const T* pointer) {
    T value = {};
    cudaDeviceSynchronize();
    cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDeviceToHost);
    return value;
}

// Each takes the name of a part, and is false if it has none such.
bool launches(const char* part);
bool memory(const char* part);
bool streams(const char* part);
bool sides(const char* part);
bool faults(const char* part);
