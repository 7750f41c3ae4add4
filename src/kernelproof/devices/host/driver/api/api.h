// CUDA's driver API over the core. The two APIs share their error codes, and their streams, events and graphs.
#pragma once

#include <functional>
#include <map>

#include "../../core/answers.h"
#include "../../core/handles.h"

#define KP_API extern "C" [[gnu::visibility("default")]] cudaError_t
// Another name for a function with the same parameters.
#define KP_ALIAS(name, function) \
    extern "C" [[gnu::visibility("default"), gnu::alias(#function)]] decltype(function) name;

namespace kp::driver {

using core::Error;
using core::Handles;
using core::lasting;

constexpr int version = 13000;
constexpr Error invalid_context = cudaErrorDeviceUninitialized;

using ContextHandle = struct ContextTag*;

struct Context {
    unsigned flags = 0;
    bool is_alive = true;
    unsigned cache_choice = 0;
    std::map<const void*, std::function<void()>> owned;  // How to end what it has made, by address or handle.
};

// The context that the thread has made current, dead or alive, or null.
Context* current_context();
ContextHandle current_handle();
// Whose the thing is, or null.
ContextHandle owner_of(const void* thing);
// If `error` is none, the current context ends the thing when it is destroyed.
Error adopt(Error error, const void* thing, std::function<void()> end);
// If `error` is none, the thing has ended.
Error disown(Error error, const void* thing);

// Fails if the thing is of another context than the stream.
Error check_same_context(const void* thing, cudaStream_t stream);

// What a program has asked of an allocation, which changes nothing but the answers to its questions.
struct Wishes {
    unsigned host_flags = 0;
    bool syncs_copies = false;
    cudaMemPool_t pool = nullptr;
    size_t pool_bytes = 0;
};
inline auto& wishes() { return lasting<std::map<const void*, Wishes>>(); }
// If `error` is none, the allocation has ended.
Error forget_memory(Error error, const void* start);
void return_to_pool(cudaMemPool_t pool, size_t bytes);

// Whether cuInit has been called, in this very process.
bool is_initialized();

// See exports.cpp.
void* exported(const char* name, int version, bool is_per_thread);
// The call came through a name that ends in _ptsz or _ptds.
extern thread_local bool is_per_thread;
inline cudaStream_t on(cudaStream_t stream) { return !stream && is_per_thread ? cudaStreamPerThread : stream; }

// The body of a function that needs no context, and goes on working after a fault.
template <class Body> Error query(Body body, const void* caller = __builtin_return_address(0)) {
    if (!is_initialized()) return cudaErrorInitializationError;
    const core::Call call(caller);
    return body();
}

// The body of a function whose arguments say which context it means.
template <class Body> Error by_handle(Body body, const void* caller = __builtin_return_address(0)) {
    if (!is_initialized()) return cudaErrorInitializationError;
    const core::Call call(caller);
    return call.error() ?: body();
}

inline Error check_context() {
    return require(current_context(), invalid_context) ?:
           require(current_context()->is_alive, cudaErrorContextIsDestroyed);
}

// The body of a function that works in the current context.
template <class Body> Error in_context(Body body, const void* caller = __builtin_return_address(0)) {
    return query([&] { return check_context() ?: by_handle(body, caller); }, caller);
}

// The body of a function that takes a stream. The default streams are those of the current context.
template <class Body>
Error on_stream(cudaStream_t stream, Body body, const void* caller = __builtin_return_address(0)) {
    const bool is_default = size_t(stream) <= size_t(cudaStreamPerThread);
    const auto on_own = [&] { return body(on(stream)); };
    return is_default ? in_context(on_own, caller) : by_handle(on_own, caller);
}

// CUgraphEdgeData. All zeroes is an ordinary dependency, which is the only kind here.
using EdgeKind = u64;
inline Error check_edge_kinds(const EdgeKind* kinds, size_t count) {
    const bool is_special = kinds && std::any_of(kinds, kinds + count, [](EdgeKind kind) { return kind; });
    return is_special ? core::not_supported("programmatic dependencies in graphs") : cudaSuccess;
}

// CUDA_MEMCPY3D, and CUDA_MEMSET_NODE_PARAMS.
struct Copy3D;
struct Memset {
    char* start;
    size_t pitch;
    unsigned value, element;
    size_t width, height;  // In elements.
};
Error submit_copy(const Copy3D* copy, cudaStream_t stream);
Error submit_memset(const Memset& memset, cudaStream_t stream);

// CUDA_KERNEL_NODE_PARAMS, up to the end of its first version.
struct KernelCall {
    struct KernelTag* kernel;
    Shape shape;
    void **arguments, **extra;
};
Error submit_kernel(const KernelCall& call, cudaStream_t stream);

}  // namespace kp::driver

using namespace kp;
using namespace kp::driver;
