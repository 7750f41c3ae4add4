// Launches, and what can be asked about a kernel. See kp/kernels.h.
#include "../include/kp/kernels.h"

#include <algorithm>
#include <exception>

#include "api.h"

namespace kp {
namespace {

thread_local Configuration* pending;

// The kernel returns before it reads a parameter. The spare bytes are for those that it expects on the stack.
Kernel* kernel_at(const void* address) {
    struct Spare {
        char bytes[4096];
    };
    Kernel* kernel = nullptr;
    asked_kernel = &kernel;
    if (address) reinterpret_cast<void (*)(Spare)>(const_cast<void*>(address))({});
    asked_kernel = nullptr;
    return kernel;
}

template <class Body> cudaError_t with_kernel(const void* address, Body body) {
    return api([&] {
        Kernel* kernel = kernel_at(address);
        return kernel ? body(*kernel) : cudaErrorInvalidDeviceFunction;
    });
}

}  // namespace

__thread Kernel** asked_kernel;

Configuration::Configuration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream)
    : grid(grid), block(block), shared_bytes(shared_bytes), stream(stream), outer(pending) {
    caller = __builtin_return_address(0);
    pending = this;
}

Configuration::~Configuration() {
    if (pending != this) return;
    pending = outer;
    if (!std::uncaught_exceptions()) fault("not a kernel", "<<<>>> was used on a function that is not __global__", {});
}

void launch_configured(Kernel& kernel, void* closure) {
    Configuration* chosen = pending;
    if (!chosen) fault("launch without <<<>>>", kernel.function.signature, {});
    pending = chosen->outer;
    const Shape shape = {chosen->grid, chosen->block, unsigned(std::min<size_t>(chosen->shared_bytes, ~0u))};
    chosen->error = api([&] { return core::launch(kernel.function, shape, &closure, chosen->stream); }, chosen->caller);
}

int add_variable(const volatile void* start, size_t bytes, const char* name, bool is_managed) {
    const core::Call call(nullptr);
    core::add_variable(const_cast<const void*>(start), bytes, name, is_managed);
    return 0;
}

}  // namespace kp

cudaError_t cudaLaunchKernel(const void* address, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
    const void* caller = __builtin_return_address(0);
    return with_kernel(address, [&](const Kernel& kernel) {
        if (kernel.parameters && !arguments) return cudaErrorInvalidValue;
        Configuration configuration(grid, block, shared_bytes, stream);
        configuration.caller = caller;
        kernel.call(address, arguments);
        if (configuration.error) core::refusal_was_read();
        return configuration.error;
    });
}

cudaError_t cudaFuncSetAttribute(const void* address, cudaFuncAttribute attribute, int value) {
    return with_kernel(address, [&](Kernel& kernel) {
        if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) return require(value >= -1 && value <= 100);
        if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
            return core::not_supported("an attribute that cudaFuncSetAttribute was given");
        return require(unsigned(value) <= max_block_shared) ?: give(&kernel.function.max_dynamic_shared, value);
    });
}

cudaError_t cudaFuncSetCacheConfig(const void* address, cudaFuncCache choice) {
    return with_kernel(address, [&](Kernel&) { return require(unsigned(choice) < 4); });
}

// Registers and static memory are not known.
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* address) {
    return with_kernel(address, [&](const Kernel& kernel) {
        cudaFuncAttributes known = {};
        known.maxThreadsPerBlock = kernel.function.max_threads;
        known.ptxVersion = known.binaryVersion = 10 * properties().major + properties().minor;
        known.maxDynamicSharedSizeBytes = max_dynamic_shared(kernel.function);
        return give(attributes, known);
    });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* address, int block_size,
                                                          size_t shared_bytes) {
    return with_kernel(address, [&](const Kernel& kernel) {
        return require(block_size > 0) ?:
               give(blocks, blocks_per_multiprocessor(kernel.function, block_size, shared_bytes));
    });
}
