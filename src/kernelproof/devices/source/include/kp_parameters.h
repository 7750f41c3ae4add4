// The size and kind of a kernel's parameters, for both compilers.
#pragma once

namespace kp {

template <class Value> struct IsFloat { static constexpr bool value = false; };
template <> struct IsFloat<float> { static constexpr bool value = true; };
template <> struct IsFloat<double> { static constexpr bool value = true; };

// The letter of a NumPy dtype kind, or 'p' for a pointer.
template <class Value> constexpr int kind_of(Value*) {
    if constexpr (__is_class(Value) || __is_union(Value)) return 'V';
    else if constexpr (__is_enum(Value)) return kind_of(static_cast<__underlying_type(Value)*>(nullptr));
    else if constexpr (IsFloat<Value>::value) return 'f';
    else return Value(2) == Value(1) ? 'b' : Value(-1) < Value(0) ? 'i' : 'u';
}
template <class Value> constexpr int kind_of(Value**) { return 'p'; }
template <class Value> constexpr int kind = kind_of(static_cast<Value*>(nullptr));

#ifdef __CUDACC_RTC__
// NVRTC tells only names, so the codes are read from the mangled name of this variable.
template <int... Code> struct Codes {};
template <class... Each> Codes<int(sizeof(Each)) * 256 + kind<Each>...> codes_of(void (*)(Each...));
template <class Value> __device__ char described;
#endif

}  // namespace kp
