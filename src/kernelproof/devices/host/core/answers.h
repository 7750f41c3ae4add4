// What the runtime API and the driver API answer alike.
#pragma once

#include <algorithm>

#include "core.h"

namespace kp {

constexpr int greatest_priority = -5;

template <class T, class Value> cudaError_t give(T* place, Value value) {
    if (!place) return cudaErrorInvalidValue;
    *place = T(value);
    return cudaSuccess;
}

inline cudaError_t require(bool holds, cudaError_t otherwise = cudaErrorInvalidValue) {
    return holds ? cudaSuccess : otherwise;
}

// With no place for them, only their number. Otherwise `count` says how many places there are.
template <class T> cudaError_t give_list(T* places, size_t* count, const std::vector<T>& items) {
    for (size_t number = 0; places && count && number < *count; ++number)
        places[number] = number < items.size() ? items[number] : T{};
    return give(count, places && count ? std::min(*count, items.size()) : items.size());
}

inline cudaError_t check_device(int device) { return require(device == 0, cudaErrorInvalidDevice); }

inline cudaDeviceProp properties() {
    cudaDeviceProp facts = {"kernelproof host device", core::total_memory()};
#define KP_SET_FIELD(name, number, field, value) facts.field = value;
    KP_DEVICE_FACTS(KP_SET_FIELD)
    return facts;
}

// Null for an attribute that the table lacks.
inline const int* device_attribute(int attribute) {
#define KP_FACT(name, number, field, value) {number, value},
    static constexpr int facts[][2] = {KP_DEVICE_FACTS(KP_FACT)};
    for (const auto& fact : facts)
        if (fact[0] == attribute) return &fact[1];
    return nullptr;
}

// By cudaLimit, or null. They are kept, and bind nothing.
inline size_t* limit_of(unsigned limit) {
    static size_t limits[] = {1 << 10, 1 << 20, 8 << 20};
    return limit < std::size(limits) ? &limits[limit] : nullptr;
}

// Null for a code that the table lacks.
inline const char* words_for(cudaError_t error) {
#define KP_ERROR_WORDS(name, number, words) if (error == number) return words;
    KP_ERRORS(KP_ERROR_WORDS)
    return error ? nullptr : "no error";
}

inline int max_dynamic_shared(const Function& function) {
    return function.max_dynamic_shared < 0 ? max_static_shared : function.max_dynamic_shared;
}

// Registers are not known, so they do not count.
inline int blocks_per_multiprocessor(const Function& function, unsigned threads, size_t shared_bytes) {
    if (threads > function.max_threads || shared_bytes > max_dynamic_shared(function)) return 0;
    const cudaDeviceProp facts = properties();
    const int by_threads = facts.maxThreadsPerMultiProcessor / ((threads + 31) & ~31);
    const int by_memory = facts.sharedMemPerMultiprocessor / (shared_bytes + facts.reservedSharedMemPerBlock);
    return std::min({facts.maxBlocksPerMultiProcessor, by_threads, by_memory});
}

inline cudaError_t allocate_pitched(void** pointer, size_t* pitch, size_t width, size_t height) {
    size_t bytes;
    const size_t padded = (width + 511) & ~size_t(511);
    if (padded < width || __builtin_mul_overflow(padded, height, &bytes)) return cudaErrorMemoryAllocation;
    return give(pitch, bytes ? padded : 0) ?: core::allocate(pointer, bytes, core::Kind::device);
}

// Managed memory is in one place, so prefetching and advice only check their arguments.
inline cudaError_t check_managed(const void* pointer, size_t bytes, int device) {
    return require(core::memory_type(pointer, bytes) == cudaMemoryTypeManaged && bytes) ?:
           require(device == 0 || device == cudaCpuDeviceId, cudaErrorInvalidDevice);
}

}  // namespace kp
