// What programs/translation.py rewrites a whole program's kernels, launches and device variables into.
#pragma once

#include <type_traits>
#include <utility>

#include "../driver_types.h"
#include "function.h"

namespace kp {

// `kernel<<<...>>>(a)` becomes `(Configuration(...), kernel(a))`, so C++ itself picks the overload and converts the
// arguments. The kernel's body becomes a closure over its parameters, which it hands to `launch_body`.
class Configuration {
public:
    Configuration(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = nullptr);
    Configuration(const Configuration&) = delete;
    ~Configuration();

    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
    Configuration* outer;  // An argument may be the result of another launch.
    const void* caller;
    cudaError_t error = cudaErrorInvalidDeviceFunction;
};

struct Kernel {
    Function function;
    void (*call)(const void* kernel, void* const* arguments);  // For cudaLaunchKernel.
    int parameters;
};

// The API knows a kernel by its address alone, so it sets this and calls that, and the kernel answers at once.
extern __thread Kernel** asked_kernel;

void launch_configured(Kernel& kernel, void* closure);
int add_variable(const volatile void* start, size_t bytes, const char* name, bool is_managed);

template <class T> T& argument_at(void* bytes) {
    if constexpr (std::is_reference_v<T>) return **static_cast<std::remove_reference_t<T>**>(bytes);
    else return *static_cast<T*>(bytes);
}

template <class... A, size_t... I>
void call_kernel(const void* kernel, void* const* arguments, std::index_sequence<I...>) {
    reinterpret_cast<void (*)(A...)>(const_cast<void*>(kernel))(argument_at<A>(arguments[I])...);
}

template <class... A> Kernel describe_kernel(void (*)(A...), const char* signature, unsigned max_threads = 1024, ...) {
    const auto call = [](const void* kernel, void* const* arguments) {
        call_kernel<A...>(kernel, arguments, std::index_sequence_for<A...>());
    };
    return {{signature, max_threads, -1, (!std::is_scalar_v<A> || ...)}, call, sizeof...(A)};
}

// Each thread has its own parameters. As on a GPU, they are copied bit by bit and never destroyed.
template <class Body> __attribute__((flatten)) void run_body(void (*)(), void* const* arguments) {
    if constexpr (std::is_trivially_copyable_v<Body>) {
        Body(*static_cast<Body*>(*arguments))();
    } else {
        alignas(Body) char bytes[sizeof(Body)];
        __builtin_memcpy(bytes, *arguments, sizeof bytes);
        (*reinterpret_cast<Body*>(bytes))();
    }
}

template <class Body> void launch_body(Kernel& kernel, Body body) {
    static_assert(sizeof(Body) <= 32764, "a kernel's parameters may take 32764 bytes at most");
    static constexpr Parameter parameters[] = {{sizeof(Body), 'V'}, {0, 0}};
    kernel.function.entry = {nullptr, run_body<Body>, parameters};
    launch_configured(kernel, &body);
}

}  // namespace kp

// `like` is a lambda with the kernel's parameters, and any launch bounds follow it.
#define KP_KERNEL(like, ...)                                                                      \
    static kp::Kernel kp_kernel = kp::describe_kernel(+like, __PRETTY_FUNCTION__, ##__VA_ARGS__); \
    static constexpr const char* kp_function_name = __func__;                                     \
    if (kp::asked_kernel) return void(*kp::asked_kernel = &kp_kernel);

#define KP_ADD_VARIABLE(name, is_managed) kp::add_variable(__builtin_addressof(name), sizeof name, #name, is_managed)
// A gap follows the variable in whichever way it is laid out, so that an overrun does not land in the next one.
#define KP_VARIABLE(number, name, is_managed)                                                  \
    asm(".pushsection .bss; .zero 64; .popsection; .pushsection .data; .zero 64; .popsection"); \
    __attribute__((used)) static char kp_gap_##number[64];                                     \
    static const int kp_variable_##number = KP_ADD_VARIABLE(name, is_managed);
