// The size and kind of a kernel's parameters, for both compilers.
#pragma once

namespace kp {

template <class T> struct IsFloat { static constexpr bool value = false; };
template <> struct IsFloat<float> { static constexpr bool value = true; };
template <> struct IsFloat<double> { static constexpr bool value = true; };

// The letter of a NumPy dtype kind, or 'p' for a pointer.
template <class T> constexpr int kind_of(T*) {
    if constexpr (__is_class(T) || __is_union(T)) return 'V';
    else if constexpr (__is_enum(T)) return kind_of(static_cast<__underlying_type(T)*>(nullptr));
    else if constexpr (IsFloat<T>::value) return 'f';
    else return T(2) == T(1) ? 'b' : T(-1) < T(0) ? 'i' : 'u';
}
template <class T> constexpr int kind_of(T**) { return 'p'; }
template <class T> constexpr int kind = kind_of(static_cast<T*>(nullptr));

#ifdef __CUDACC_RTC__
// NVRTC tells only names, so the codes are read from the mangled name of this variable.
template <int... Code> struct Codes {};
template <class... A> Codes<int(sizeof(A)) * 256 + kind<A>...> codes_of(void (*)(A...));
template <class T> __device__ char described;
#endif

}  // namespace kp
