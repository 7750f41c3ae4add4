// Describes a kernel's parameters, and calls it with arguments that arrive as bytes.
#pragma once

#include "../../../source/include/kp_parameters.h"

#ifdef KP_MODULE
// Only code that is generated is an error, so PTX in a branch that is never compiled does no harm.
[[gnu::error("inline PTX")]] void kp_inline_ptx();
#define KP_INLINE_PTX(...) kp_inline_ptx()
#else
// A program's kernels build whatever PTX they hold. Only a launch that reaches some is given up.
#define KP_INLINE_PTX(...) kp::fault(kp::not_run, "uses inline PTX", KP_HERE)
#endif
#define KP_NO_PTX(...) asm volatile("" ::: "memory")

namespace kp {

template <int... I> struct Indices {};
template <int N, int... I> struct Count : Count<N - 1, N - 1, I...> {};
template <int... I> struct Count<0, I...> : Indices<I...> {};

// One copy for each signature, however many entries share it.
template <class... A> struct Signature {
    static constexpr Parameter parameters[] = {{sizeof(A), kind<A>}..., {0, 0}};

    // The arguments lie in the runtime's own memory, so tracing would only cost time.
    template <int... I> __attribute__((no_sanitize("thread"))) static void unpack(void (*function)(),
                                                                                  void* const* arguments,
                                                                                  Indices<I...>) {
        reinterpret_cast<void (*)(A...)>(function)(*static_cast<A*>(arguments[I])...);
    }
    static void call(void (*function)(), void* const* arguments) { unpack(function, arguments, Count<sizeof...(A)>()); }
};

template <class... A> inline Entry describe(void (*function)(A...)) {
    return {reinterpret_cast<void (*)()>(function), Signature<A...>::call, Signature<A...>::parameters};
}

}  // namespace kp
