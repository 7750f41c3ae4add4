// Describes a kernel's parameters, and calls it with arguments that arrive as bytes.
#pragma once

namespace kp {

template <class T> constexpr int kind_of() {
    if constexpr (__is_class(T) || __is_union(T)) return 'V';
    else if constexpr (__is_enum(T)) return kind_of<__underlying_type(T)>();
    else if constexpr (__is_same(T, bool)) return 'b';
    else if constexpr (__is_same(T, float) || __is_same(T, double)) return 'f';
    else return T(-1) < T(0) ? 'i' : 'u';
}
template <class T> constexpr Parameter parameter(T**) { return {sizeof(T*), 'p'}; }
template <class T> constexpr Parameter parameter(T*) { return {sizeof(T), kind_of<T>()}; }

template <int... I> struct Indices {};
template <int N, int... I> struct Count : Count<N - 1, N - 1, I...> {};
template <int... I> struct Count<0, I...> : Indices<I...> {};

// One copy for each signature, however many entries share it.
template <class... A> struct Signature {
    static constexpr Parameter parameters[] = {parameter(static_cast<A*>(nullptr))..., {0, 0}};

    template <int... I> static void unpack(void (*function)(), void* const* arguments, Indices<I...>) {
        reinterpret_cast<void (*)(A...)>(function)(*static_cast<A*>(arguments[I])...);
    }
    static void call(void (*function)(), void* const* arguments) { unpack(function, arguments, Count<sizeof...(A)>()); }
};

template <class... A> inline Entry describe(void (*function)(A...)) {
    return {reinterpret_cast<void (*)()>(function), Signature<A...>::call, Signature<A...>::parameters};
}

}  // namespace kp
