// Stream-ordered memory. A pool keeps its settings and no memory, so that each allocation has edges of its own.
#include <cstring>

#include "api.h"

namespace {

enum PoolAttribute {
    follows_events = 1, is_opportunistic, adds_dependencies, release_threshold, reserved, most_reserved, used, most_used
};

struct Pool {
    u64 values[most_used + 1] = {0, 1, 1, 1};

    void set_used(u64 bytes) {
        values[reserved] = values[used] = bytes;
        for (const int most : {most_reserved, most_used}) values[most] = std::max(values[most], bytes);
    }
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

template <class Body> Error with_attribute(cudaMemPool_t handle, int attribute, void* value, Body body) {
    return by_handle([&] {
        Pool* pool = pools().all.find(handle);
        return require(pool && value && attribute >= follows_events && attribute <= most_used) ?:
               body(*pool, attribute < release_threshold ? sizeof(int) : sizeof(u64));
    });
}

// What a capture allocates belongs to its graph.
Error allocate_from(cudaMemPool_t handle, void** pointer, size_t bytes, cudaStream_t stream) {
    Pool* pool = pools().all.find(handle);
    const Error error = require(pool) ?: core::allocate_in_order(pointer, bytes, stream);
    if (error || !bytes || core::front_of(stream).graph) return error;
    wishes()[*pointer] = {0, false, handle, bytes};
    pool->set_used(pool->values[used] + bytes);
    return cudaSuccess;
}

}  // namespace

void kp::driver::return_to_pool(cudaMemPool_t handle, size_t bytes) {
    if (Pool* pool = pools().all.find(handle)) pool->set_used(pool->values[used] - bytes);
}

KP_API cuMemAllocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
    return on_stream(stream, [&](auto own) { return allocate_from(pools().current, pointer, bytes, own); });
}

KP_API cuMemAllocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
    return on_stream(stream, [&](auto own) { return allocate_from(pool, pointer, bytes, own); });
}

KP_API cuMemFreeAsync(void* pointer, cudaStream_t stream) {
    return on_stream(stream, [&](auto own) { return forget_memory(core::release_in_order(pointer, own), pointer); });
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

// A high-water mark can only be reset.
KP_API cuMemPoolSetAttribute(cudaMemPool_t handle, int attribute, void* value) {
    return with_attribute(handle, attribute, value, [&](Pool& pool, size_t bytes) {
        u64 wanted = 0;
        memcpy(&wanted, value, bytes);
        if (attribute <= release_threshold) return give(&pool.values[attribute], wanted);
        return require((attribute == most_reserved || attribute == most_used) && !wanted) ?:
               give(&pool.values[attribute], pool.values[used]);
    });
}

KP_API cuMemPoolGetAttribute(cudaMemPool_t handle, int attribute, void* value) {
    return with_attribute(handle, attribute, value, [&](Pool& pool, size_t bytes) {
        return memcpy(value, &pool.values[attribute], bytes), cudaSuccess;
    });
}
