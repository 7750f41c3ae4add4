// Contexts. All share the one device and its memory: a context only decides what ends with it.
#include <vector>

#include "api.h"

namespace kp::driver {
namespace {

constexpr unsigned maps_host_memory = 8, last_limit = 9;

auto& contexts() { return lasting<Handles<ContextHandle, Context>>(); }

struct Primary {
    const ContextHandle handle = contexts().add({0, false});
    unsigned users = 0;
    Context& context() const { return *contexts().find(handle); }
};

// Never freed, since a thread's destructors may still call the API.
std::vector<ContextHandle>& context_stack() {
    static thread_local auto& stack = *new std::vector<ContextHandle>;
    return stack;
}

Error check_alive(ContextHandle handle) {
    const Context* context = contexts().find(handle);
    return require(context, invalid_context) ?: require(context->is_alive, cudaErrorContextIsDestroyed);
}

Error check_limit(unsigned limit) {
    if (limit > last_limit) return cudaErrorInvalidValue;
    return limit_of(limit) ? cudaSuccess : core::not_supported("the context's limit " + std::to_string(limit));
}

void end_context(Context& context) {
    for (const auto& [thing, end] : context.owned) end();
    context = {0, false};
}

Error create_context(ContextHandle* handle, unsigned flags, int device, bool has_options) {
    return by_handle([&] {
        if (const Error error = check_device(device) ?: require(handle && flags <= 0xff)) return error;
        if (has_options) return core::not_supported("contexts with an affinity or shared data");
        context_stack().push_back(*handle = contexts().add({flags}));
        return cudaSuccess;
    });
}

template <class Body> Error with_primary(int device, Body body) {
    return query([&] { return check_device(device) ?: body(lasting<Primary>()); });
}

}  // namespace

ContextHandle current_handle() { return context_stack().empty() ? nullptr : context_stack().back(); }
Context* current_context() { return contexts().find(current_handle()); }

ContextHandle owner_of(const void* thing) {
    for (const auto& [handle, context] : contexts().items)
        if (context.owned.count(thing)) return handle;
    return nullptr;
}

Error adopt(Error error, const void* thing, std::function<void()> end) {
    if (!error) current_context()->owned[thing] = std::move(end);
    return error;
}

Error disown(Error error, const void* thing) {
    if (Context* owner = error ? nullptr : contexts().find(owner_of(thing))) owner->owned.erase(thing);
    return error;
}

Error check_same_context(const void* thing, cudaStream_t stream) {
    const ContextHandle owner = owner_of(thing);
    const bool is_default = size_t(stream) <= size_t(cudaStreamPerThread);
    if (!owner || owner == (is_default ? current_handle() : owner_of(stream) ?: owner)) return cudaSuccess;
    return cudaErrorInvalidResourceHandle;
}

}  // namespace kp::driver

KP_API cuDevicePrimaryCtxRetain(ContextHandle* handle, int device) {
    return with_primary(device, [&](Primary& primary) {
        if (!handle) return cudaErrorInvalidValue;
        // A reset does not clear a fault.
        if (const Error error = primary.context().is_alive ? cudaSuccess : core::Call(nullptr).error()) return error;
        ++primary.users;
        primary.context().is_alive = true;
        return give(handle, primary.handle);
    });
}

KP_API cuDevicePrimaryCtxRelease_v2(int device) {
    return with_primary(device, [](Primary& primary) {
        if (!primary.users) return invalid_context;
        if (!--primary.users) end_context(primary.context());
        return cudaSuccess;
    });
}

KP_API cuDevicePrimaryCtxReset_v2(int device) {
    return with_primary(device, [](Primary& primary) { return end_context(primary.context()), cudaSuccess; });
}

KP_API cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags) {
    return with_primary(
        device, [&](Primary& primary) { return require(flags <= 0xff) ?: give(&primary.context().flags, flags); });
}

KP_API cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* is_active) {
    return with_primary(device, [&](Primary& primary) {
        return give(flags, primary.context().flags) ?: give(is_active, primary.context().is_alive);
    });
}

KP_API cuCtxCreate_v2(ContextHandle* handle, unsigned flags, int device) {
    return create_context(handle, flags, device, false);
}

KP_API cuCtxCreate_v3(ContextHandle* handle, const void*, int affinities, unsigned flags, int device) {
    return create_context(handle, flags, device, affinities);
}

struct ContextOptions {
    const void* affinities;
    int affinity_count;
    const void* shared_data;
};

KP_API cuCtxCreate_v4(ContextHandle* handle, const ContextOptions* options, unsigned flags, int device) {
    return create_context(handle, flags, device, options && (options->affinity_count || options->shared_data));
}

KP_API cuCtxDestroy_v2(ContextHandle handle) {
    return query([&] {
        if (const Error error = require(handle) ?: check_alive(handle)) return error;
        if (handle == lasting<Primary>().handle) return invalid_context;
        end_context(*contexts().find(handle));
        if (handle == current_handle()) context_stack().pop_back();
        return cudaSuccess;
    });
}

KP_API cuCtxPushCurrent_v2(ContextHandle handle) {
    return query([&] {
        if (const Error error = require(handle) ?: require(contexts().find(handle), invalid_context)) return error;
        return context_stack().push_back(handle), cudaSuccess;
    });
}

KP_API cuCtxPopCurrent_v2(ContextHandle* handle) {
    return query([&] {
        give(handle, current_handle());
        return current_handle() ? (context_stack().pop_back(), cudaSuccess) : invalid_context;
    });
}

KP_API cuCtxSetCurrent(ContextHandle handle) {
    return query([&] {
        if (handle && !contexts().find(handle)) return invalid_context;
        if (current_handle()) context_stack().pop_back();
        if (handle) context_stack().push_back(handle);
        return cudaSuccess;
    });
}

KP_API cuCtxGetCurrent(ContextHandle* handle) { return query([&] { return give(handle, current_handle()); }); }

KP_API cuCtxGetDevice_v2(int* device, ContextHandle handle) {
    return query(
        [&] { return require(contexts().find(handle ?: current_handle()), invalid_context) ?: give(device, 0); });
}

KP_API cuCtxGetApiVersion(ContextHandle handle, unsigned* answer) {
    return query([&] { return check_alive(handle ?: current_handle()) ?: give(answer, 3020); });
}

KP_API cuCtxGetId(ContextHandle handle, u64* id) {
    return query([&] { return check_alive(handle ?: current_handle()) ?: give(id, handle ?: current_handle()); });
}

KP_API cuCtxSynchronize_v2(ContextHandle handle) {
    return by_handle([&] { return check_alive(handle ?: current_handle()) ?: core::synchronize_device(); });
}

KP_API cuCtxSetFlags(unsigned flags) {
    return in_context([&] { return require(flags <= 0xff) ?: give(&current_context()->flags, flags); });
}

KP_API cuCtxGetFlags(unsigned* flags) {
    return query([&] {
        const unsigned implied = current_handle() == lasting<Primary>().handle ? maps_host_memory : 0;
        return require(current_context(), invalid_context) ?: give(flags, current_context()->flags | implied);
    });
}

KP_API cuCtxGetLimit(size_t* value, unsigned limit) {
    return in_context([&] { return check_limit(limit) ?: give(value, *limit_of(limit)); });
}

KP_API cuCtxSetLimit(unsigned limit, size_t value) {
    return in_context([&] { return check_limit(limit) ?: give(limit_of(limit), value); });
}

KP_API cuCtxSetCacheConfig(unsigned choice) {
    return in_context([&] { return require(choice < 4) ?: give(&current_context()->cache_choice, choice); });
}

KP_API cuCtxGetCacheConfig(int* choice) {
    return in_context([&] { return give(choice, current_context()->cache_choice); });
}

// Every context is on the same device.
KP_API cuCtxEnablePeerAccess(ContextHandle peer, unsigned flags) {
    return in_context([&] { return require(!flags) ?: check_alive(peer) ?: cudaErrorPeerAccessUnsupported; });
}

KP_API cuCtxGetStreamPriorityRange(int* least, int* greatest) {
    return in_context([&] { return give(least, 0), give(greatest, greatest_priority), cudaSuccess; });
}

KP_API cuCtxGetDevice(int* device) { return cuCtxGetDevice_v2(device, nullptr); }
KP_API cuCtxSynchronize() { return cuCtxSynchronize_v2(nullptr); }

KP_ALIAS(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2)
KP_ALIAS(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2)
KP_ALIAS(cuDevicePrimaryCtxSetFlags, cuDevicePrimaryCtxSetFlags_v2)
KP_ALIAS(cuCtxDestroy, cuCtxDestroy_v2)
KP_ALIAS(cuCtxPushCurrent, cuCtxPushCurrent_v2)
KP_ALIAS(cuCtxPopCurrent, cuCtxPopCurrent_v2)
