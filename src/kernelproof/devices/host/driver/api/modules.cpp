// Modules and libraries, which differ only in that a library belongs to no context.
#include "modules.h"

#include <cstring>
#include <memory>

namespace kp::driver {
namespace {

struct Loaded {
    images::Module* module;  // It lasts for ever, since graphs may hold its kernels.
    std::map<std::string, KernelHandle> kernels;
};

struct Found {
    images::Kernel* kernel;
    ModuleHandle module;
};

auto& modules() { return lasting<Handles<ModuleHandle, Loaded>>(); }
auto& kernels() { return lasting<Handles<KernelHandle, Found>>(); }

Error unload(ModuleHandle handle) {
    const Loaded* loaded = modules().find(handle);
    if (!loaded) return cudaErrorInvalidResourceHandle;
    for (const auto& [name, kernel] : loaded->kernels) kernels().items.erase(kernel);
    loaded->module->unload();
    return modules().items.erase(handle), cudaSuccess;
}

Error load(ModuleHandle* handle, const void* image) {
    auto module = std::make_unique<images::Module>();
    return require(handle && image) ?: module->load(image) ?: give(handle, modules().add({module.release()}));
}

Error load_file(ModuleHandle* handle, const char* path) {
    const auto image = images::read_file(path ?: "");
    return require(path) ?: require(image.has_value(), cudaErrorFileNotFound) ?: load(handle, image->c_str());
}

Error adopt_module(Error error, ModuleHandle* handle) {
    return error ?: adopt(error, *handle, [made = *handle] { unload(made); });
}

template <class Body> Error with_module(ModuleHandle handle, const char* name, Body body) {
    return by_handle([&] {
        Loaded* loaded = modules().find(handle);
        return require(name) ?: require(loaded, cudaErrorInvalidResourceHandle) ?: body(*loaded);
    });
}

// The logs of a compile that does not happen are empty. Other options tune that compile.
void clear_logs(unsigned count, const int* options, void** values) {
    constexpr int logs[] = {3, 5};
    for (const int log : logs) {
        const int *end = options + count, *buffer = std::find(options, end, log),
                  *size = std::find(options, end, log + 1);
        if (buffer == end || size == end || !values[buffer - options] || !values[size - options]) continue;
        *static_cast<char*>(values[buffer - options]) = 0;
        values[size - options] = nullptr;
    }
}

}  // namespace

images::Kernel* find_kernel(KernelHandle handle) {
    const Found* found = kernels().find(handle);
    return found ? found->kernel : nullptr;
}

ModuleHandle module_of(KernelHandle handle) {
    const Found* found = kernels().find(handle);
    return found ? found->module : nullptr;
}

}  // namespace kp::driver

KP_API cuModuleLoadDataEx(ModuleHandle* module, const void* image, unsigned count, const int* options, void** values) {
    return in_context([&] {
        if (count && !(options && values)) return cudaErrorInvalidValue;
        clear_logs(count, options, values);
        return adopt_module(load(module, image), module);
    });
}

KP_API cuModuleLoadData(ModuleHandle* module, const void* image) {
    return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}
KP_ALIAS(cuModuleLoadFatBinary, cuModuleLoadData)

KP_API cuModuleLoad(ModuleHandle* module, const char* path) {
    return in_context([&] { return adopt_module(load_file(module, path), module); });
}

// Their options follow, and only tune a compile.
KP_API cuLibraryLoadData(ModuleHandle* library, const void* image) {
    return by_handle([&] { return load(library, image); });
}

KP_API cuLibraryLoadFromFile(ModuleHandle* library, const char* path) {
    return by_handle([&] { return load_file(library, path); });
}

KP_API cuModuleUnload(ModuleHandle module) {
    return by_handle([&] { return core::unsafe_during_capture() ?: disown(unload(module), module); });
}

KP_API cuModuleGetFunction(KernelHandle* handle, ModuleHandle module, const char* name) {
    return with_module(module, name, [&](Loaded& loaded) {
        const auto found = loaded.module->kernels.find(name);
        if (found == loaded.module->kernels.end()) return *name ? cudaErrorSymbolNotFound : cudaErrorInvalidValue;
        KernelHandle& own = loaded.kernels[name];
        return give(handle, own = own ?: kernels().add({&found->second, module}));
    });
}

KP_API cuModuleGetFunctionCount(unsigned* count, ModuleHandle module) {
    return with_module(module, "", [&](Loaded& loaded) { return give(count, loaded.module->kernels.size()); });
}

KP_API cuModuleEnumerateFunctions(KernelHandle* handles, unsigned count, ModuleHandle module) {
    return with_module(module, "", [&](Loaded& loaded) {
        Error error = require(handles);
        for (const auto& [name, kernel] : loaded.module->kernels)
            if (!error && count) --count, error = cuModuleGetFunction(handles++, module, name.c_str());
        return error;
    });
}

KP_API cuModuleGetGlobal_v2(char** start, size_t* bytes, ModuleHandle module, const char* name) {
    return with_module(module, name, [&](Loaded& loaded) {
        core::Span variable;
        return require(!loaded.module->kernels.count(name)) ?: loaded.module->find_variable(name, variable) ?:
               (give(start, variable.start), give(bytes, variable.bytes), cudaSuccess);
    });
}

KP_API cuLibraryGetModule(ModuleHandle* module, ModuleHandle library) {
    return with_module(library, "", [&](Loaded&) { return check_context() ?: give(module, library); });
}

KP_API cuKernelGetFunction(KernelHandle* function, KernelHandle kernel) {
    return in_context(
        [&] { return require(find_kernel(kernel), cudaErrorInvalidResourceHandle) ?: give(function, kernel); });
}

KP_API cuFuncGetModule(ModuleHandle* module, KernelHandle kernel) {
    return by_handle(
        [&] { return require(module_of(kernel), cudaErrorInvalidResourceHandle) ?: give(module, module_of(kernel)); });
}

KP_API cuModuleGetLoadingMode(int* mode) {
    constexpr int lazy = 2;
    return query([&] { return give(mode, lazy); });
}

KP_ALIAS(cuKernelGetLibrary, cuFuncGetModule)
KP_ALIAS(cuLibraryUnload, cuModuleUnload)
KP_ALIAS(cuLibraryGetKernel, cuModuleGetFunction)
KP_ALIAS(cuLibraryGetKernelCount, cuModuleGetFunctionCount)
KP_ALIAS(cuLibraryEnumerateKernels, cuModuleEnumerateFunctions)
KP_ALIAS(cuLibraryGetGlobal, cuModuleGetGlobal_v2)
KP_ALIAS(cuLibraryGetManaged, cuModuleGetGlobal_v2)
