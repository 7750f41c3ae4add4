// Launches, and what can be asked about a kernel.
#include <cstring>
#include <utility>

#include "modules.h"

namespace kp::driver {
namespace {

enum KernelAttribute {
    max_threads, static_shared, constant_bytes, local_bytes, registers, ptx_version, binary_version, cache_mode,
    dynamic_shared_limit, carveout, last_kernel_attribute = 15
};

struct LaunchAttribute {
    enum { ignored, access_policy, cooperative, waiting, overlaps_previous = 6, priority = 8 } id;
    alignas(8) char value[64];
};

struct LaunchConfiguration {
    Shape shape;
    cudaStream_t stream;
    const LaunchAttribute* attributes;
    unsigned attribute_count;
};

template <class Body> Error with_kernel(KernelHandle handle, Body body) {
    return by_handle([&] {
        images::Kernel* kernel = find_kernel(handle);
        return kernel ? body(*kernel) : cudaErrorInvalidResourceHandle;
    });
}

// The second form of arguments: one buffer, laid out as on a GPU. If it is too short, the rest is poison.
Error unpack(const images::Kernel& kernel, void** extra, std::string& whole, std::vector<void*>& arguments) {
    constexpr size_t buffer_key = 1, size_key = 2;
    char* buffer = nullptr;
    const size_t* bytes = nullptr;
    for (; *extra; extra += 2) {
        if (size_t(*extra) == buffer_key) buffer = static_cast<char*>(extra[1]);
        else if (size_t(*extra) == size_key) bytes = static_cast<const size_t*>(extra[1]);
        else return cudaErrorInvalidValue;
    }
    const images::Slot last = kernel.parameters.empty() ? images::Slot{} : kernel.parameters.back();
    const size_t needed = last.offset + last.bytes;
    if (!buffer || !bytes || !*bytes) return require(!needed);
    if (*bytes > needed) return cudaErrorLaunchOutOfResources;
    whole.assign(buffer, *bytes).resize(needed, '\xff');
    for (const images::Slot& slot : kernel.parameters) arguments.push_back(&whole[slot.offset]);
    return cudaSuccess;
}

// Only a pointer's own allocation has edges that the checks know.
void note_carving(const images::Kernel& kernel, void* const* arguments) {
    static bool has_noted;
    for (size_t number = 0; !has_noted && number < kernel.parameters.size(); ++number) {
        if (kernel.function.entry.parameters[number].kind != 'p') continue;
        char* pointer;
        memcpy(&pointer, arguments[number], sizeof pointer);
        const char* start = core::allocation_at(pointer).start;
        core::Permission permission;
        has_noted = start && (start != pointer || !core::permission_at(pointer, permission));
        if (has_noted)
            core::record("unseen", "", "kernels were given parts of a larger allocation, as from a pool, so an overrun "
                                       "that stays inside it, or a use of a part that was given back, is not seen");
    }
}

}  // namespace

Error submit_kernel(const KernelCall& call, cudaStream_t stream) {
    images::Kernel* kernel = find_kernel(call.kernel);
    if (!kernel) return cudaErrorInvalidResourceHandle;
    if (const Error error = check_same_context(module_of(call.kernel), stream)) return error;
    const size_t count = kernel->parameters.size();
    std::string packed;
    std::vector<void*> arguments;
    if (call.arguments && call.extra) return cudaErrorInvalidValue;
    if (call.arguments) arguments.assign(call.arguments, call.arguments + count);
    if (const Error error = call.extra ? unpack(*kernel, call.extra, packed, arguments) : cudaSuccess) return error;
    if (arguments.size() < count || std::count(arguments.begin(), arguments.end(), nullptr))
        return cudaErrorInvalidValue;
    if (const Error error = kernel->module->build(*kernel)) return error;
    note_carving(*kernel, arguments.data());
    const Error error = core::launch(kernel->function, call.shape, arguments.data(), stream);
    return error == cudaErrorInvalidConfiguration ? cudaErrorInvalidValue : error;
}

}  // namespace kp::driver

KP_API cuLaunchKernel(KernelHandle kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                      unsigned block_y, unsigned block_z, unsigned shared_bytes, cudaStream_t stream, void** arguments,
                      void** extra) {
    const Shape shape = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes};
    return on_stream(stream, [&](auto own) { return submit_kernel({kernel, shape, arguments, extra}, own); });
}

KP_API cuLaunchKernelEx(const LaunchConfiguration* wanted, KernelHandle kernel, void** arguments, void** extra) {
    if (!wanted || (wanted->attribute_count && !wanted->attributes)) return cudaErrorInvalidValue;
    return on_stream(wanted->stream, [&](auto own) {
        for (unsigned number = 0; number < wanted->attribute_count; ++number) {
            const auto& [id, value] = wanted->attributes[number];
            const bool is_hint = id == LaunchAttribute::cooperative
                                     ? !*value
                                     : id <= LaunchAttribute::waiting || id == LaunchAttribute::overlaps_previous ||
                                           id == LaunchAttribute::priority;
            if (!is_hint) return core::not_supported("the launch attribute " + std::to_string(id));
        }
        return submit_kernel({kernel, wanted->shape, arguments, extra}, own);
    });
}

// Registers and local memory are not known. Programs divide by the former.
KP_API cuFuncGetAttribute(int* answer, unsigned attribute, KernelHandle handle) {
    return with_kernel(handle, [&](const images::Kernel& kernel) {
        switch (attribute) {
        case max_threads: return give(answer, kernel.function.max_threads);
        case static_shared: return give(answer, kernel.static_shared);
        case registers: return give(answer, 32);
        case ptx_version: case binary_version: return give(answer, 10 * properties().major + properties().minor);
        case dynamic_shared_limit: return give(answer, kernel.function.max_dynamic_shared);
        case carveout: return give(answer, kernel.carveout);
        }
        return require(attribute <= last_kernel_attribute) ?: give(answer, 0);
    });
}

KP_API cuFuncSetAttribute(KernelHandle handle, unsigned attribute, int value) {
    return with_kernel(handle, [&](images::Kernel& kernel) {
        if (attribute == carveout) return require(value >= -1 && value <= 100) ?: give(&kernel.carveout, value);
        if (attribute > carveout && attribute <= last_kernel_attribute)
            return core::not_supported("clusters of blocks");
        return require(attribute == dynamic_shared_limit && unsigned(value) <= max_block_shared - kernel.static_shared) ?:
                   give(&kernel.function.max_dynamic_shared, value);
    });
}

KP_API cuFuncSetCacheConfig(KernelHandle handle, unsigned choice) {
    return with_kernel(handle, [&](images::Kernel&) { return require(choice < 4); });
}

KP_API cuFuncGetName(const char** name, KernelHandle handle) {
    return with_kernel(handle, [&](const images::Kernel& kernel) { return give(name, kernel.name.c_str()); });
}

KP_API cuFuncGetParamInfo(KernelHandle handle, size_t number, size_t* offset, size_t* bytes) {
    return with_kernel(handle, [&](const images::Kernel& kernel) {
        if (number >= kernel.parameters.size()) return cudaErrorInvalidValue;
        return give(bytes, kernel.parameters[number].bytes), give(offset, kernel.parameters[number].offset);
    });
}

KP_API cuFuncLoad(KernelHandle handle) {
    return with_kernel(handle, [](images::Kernel& kernel) { return kernel.module->build(kernel); });
}

KP_API cuKernelGetAttribute(int* answer, unsigned attribute, KernelHandle handle, int device) {
    return check_device(device) ?: cuFuncGetAttribute(answer, attribute, handle);
}

KP_API cuKernelSetAttribute(unsigned attribute, int value, KernelHandle handle, int device) {
    return check_device(device) ?: cuFuncSetAttribute(handle, attribute, value);
}
KP_ALIAS(cuKernelGetName, cuFuncGetName)
KP_ALIAS(cuKernelGetParamInfo, cuFuncGetParamInfo)

// The flags, where they follow, only concern a cache.
KP_API cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, KernelHandle handle, int threads, size_t shared_bytes) {
    return with_kernel(handle, [&](const images::Kernel& kernel) {
        return require(threads > 0) ?: give(blocks, blocks_per_multiprocessor(kernel.function, threads, shared_bytes));
    });
}

KP_API cuOccupancyMaxPotentialBlockSize(int* grid, int* block, KernelHandle handle, size_t (*shared_for)(int),
                                        size_t shared_bytes, int limit) {
    return with_kernel(handle, [&](const images::Kernel& kernel) {
        int best = 0, best_blocks = 0;
        for (int threads = std::min<unsigned>(limit ?: 1024, kernel.function.max_threads); threads > 0;
             threads = (threads - 1) & ~31) {
            const int blocks =
                blocks_per_multiprocessor(kernel.function, threads, shared_for ? shared_for(threads) : shared_bytes);
            if (blocks * threads > best_blocks * best) best = threads, best_blocks = blocks;
        }
        return require(limit >= 0) ?: give(grid, best_blocks * properties().multiProcessorCount) ?: give(block, best);
    });
}
KP_ALIAS(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, cuOccupancyMaxActiveBlocksPerMultiprocessor)
KP_ALIAS(cuOccupancyMaxPotentialBlockSizeWithFlags, cuOccupancyMaxPotentialBlockSize)
