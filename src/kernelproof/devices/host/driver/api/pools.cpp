// Stream-ordered memory. A pool keeps its settings and no memory, so that each allocation has edges of its own.
#include <cstring>

#include "api.h"

namespace {

enum PoolAttribute { follows_events = 1, is_opportunistic, adds_dependencies, release_threshold };

struct Pool {
    u64 settings[release_threshold + 1] = {0, 1, 1, 1, 0};
};

struct Pools {
    Handles<cudaMemPool_t, Pool> all;
    const cudaMemPool_t first = all.add({});
    cudaMemPool_t current = first;
};

struct PoolProperties {
    int type, handle_types;
    cudaMemLocation location;
};

Pools& pools() { return lasting<Pools>(); }

template <class Body> Error with_setting(cudaMemPool_t handle, int attribute, void* value, Body body) {
    return by_handle([&] {
        Pool* pool = pools().all.find(handle);
        if (!pool || !value || attribute < follows_events) return cudaErrorInvalidValue;
        if (attribute > release_threshold) return core::not_supported("the statistics of a memory pool");
        return body(pool->settings[attribute], attribute == release_threshold ? sizeof(u64) : sizeof(int)), cudaSuccess;
    });
}

}  // namespace

KP_API cuMemAllocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
    return on_stream(stream, [&](auto own) { return core::allocate_in_order(pointer, bytes, own); });
}

KP_API cuMemAllocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
    return on_stream(stream, [&](auto own) {
        return require(pools().all.find(pool)) ?: core::allocate_in_order(pointer, bytes, own);
    });
}

KP_API cuMemFreeAsync(void* pointer, cudaStream_t stream) {
    return on_stream(stream, [&](auto own) { return disown(core::release_in_order(pointer, own), pointer); });
}

KP_API cuDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
    return query([&] { return check_device(device) ?: give(pool, pools().first); });
}

KP_API cuDeviceGetMemPool(cudaMemPool_t* pool, int device) {
    return query([&] { return check_device(device) ?: give(pool, pools().current); });
}

KP_API cuDeviceSetMemPool(int device, cudaMemPool_t pool) {
    return query([&] {
        return check_device(device) ?: require(pools().all.find(pool)) ?: give(&pools().current, pool);
    });
}

KP_API cuMemPoolCreate(cudaMemPool_t* pool, const PoolProperties* wanted) {
    return by_handle([&] {
        if (!pool || !wanted || !wanted->type || !wanted->location.type) return cudaErrorInvalidValue;
        if (wanted->type != 1 || wanted->handle_types || wanted->location.type != cudaMemLocationTypeDevice)
            return core::not_supported("memory pools that are shared or not on the device");
        return require(!wanted->location.id) ?: give(pool, pools().all.add({}));
    });
}

KP_API cuMemPoolDestroy(cudaMemPool_t pool) {
    return by_handle([&] {
        if (pool == pools().current) pools().current = pools().first;
        return require(pool != pools().first && pools().all.items.erase(pool));
    });
}

KP_API cuMemPoolTrimTo(cudaMemPool_t pool, size_t) {
    return by_handle([&] { return require(pools().all.find(pool)); });
}

KP_API cuMemPoolSetAttribute(cudaMemPool_t pool, int attribute, void* value) {
    return with_setting(pool, attribute, value, [&](u64& setting, size_t bytes) { memcpy(&setting, value, bytes); });
}

KP_API cuMemPoolGetAttribute(cudaMemPool_t pool, int attribute, void* value) {
    return with_setting(pool, attribute, value, [&](u64& setting, size_t bytes) { memcpy(value, &setting, bytes); });
}
