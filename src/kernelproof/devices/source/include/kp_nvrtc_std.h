// What device code uses of namespace std, for NVRTC.
#pragma once

#include <cuda/std/array>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

namespace std {

// Each by name: after a file's `using namespace std`, the library's abs would be ambiguous with the built-in one.
#define KP_NAME(name) using cuda::std::name;
#define KP_VALUE(name) KP_NAME(name) KP_NAME(name##_v)
#define KP_TYPE(name) KP_NAME(name) KP_NAME(name##_t)
KP_NAME(size_t) KP_NAME(ptrdiff_t) KP_NAME(nullptr_t) KP_NAME(int8_t) KP_NAME(int16_t) KP_NAME(int32_t) KP_NAME(int64_t)
KP_NAME(uint8_t) KP_NAME(uint16_t) KP_NAME(uint32_t) KP_NAME(uint64_t) KP_NAME(intptr_t) KP_NAME(uintptr_t)
KP_NAME(intmax_t) KP_NAME(uintmax_t) KP_NAME(array) KP_NAME(pair) KP_NAME(make_pair) KP_NAME(get)
KP_NAME(initializer_list) KP_NAME(size) KP_NAME(data) KP_NAME(begin) KP_NAME(end) KP_NAME(move)
KP_NAME(forward) KP_NAME(swap) KP_NAME(declval) KP_NAME(as_const) KP_NAME(integer_sequence) KP_NAME(index_sequence)
KP_NAME(make_integer_sequence) KP_NAME(make_index_sequence) KP_NAME(index_sequence_for) KP_NAME(numeric_limits)
KP_NAME(integral_constant) KP_NAME(bool_constant) KP_NAME(true_type) KP_NAME(false_type) KP_NAME(void_t)
KP_VALUE(is_same) KP_VALUE(is_void) KP_VALUE(is_integral) KP_VALUE(is_floating_point) KP_VALUE(is_arithmetic)
KP_VALUE(is_signed) KP_VALUE(is_unsigned) KP_VALUE(is_array) KP_VALUE(is_enum) KP_VALUE(is_union) KP_VALUE(is_class)
KP_VALUE(is_function) KP_VALUE(is_pointer) KP_VALUE(is_reference) KP_VALUE(is_lvalue_reference)
KP_VALUE(is_rvalue_reference) KP_VALUE(is_fundamental) KP_VALUE(is_scalar) KP_VALUE(is_object) KP_VALUE(is_const)
KP_VALUE(is_volatile) KP_VALUE(is_empty) KP_VALUE(is_trivial) KP_VALUE(is_trivially_copyable)
KP_VALUE(is_standard_layout) KP_VALUE(is_base_of) KP_VALUE(is_convertible) KP_VALUE(is_constructible)
KP_VALUE(is_default_constructible) KP_VALUE(is_copy_constructible) KP_VALUE(is_assignable) KP_VALUE(is_invocable)
KP_VALUE(alignment_of) KP_VALUE(rank) KP_VALUE(extent) KP_VALUE(conjunction) KP_VALUE(disjunction) KP_VALUE(negation)
KP_TYPE(enable_if) KP_TYPE(conditional) KP_TYPE(decay) KP_TYPE(common_type) KP_TYPE(underlying_type)
KP_TYPE(invoke_result) KP_TYPE(make_signed) KP_TYPE(make_unsigned) KP_TYPE(remove_cv) KP_TYPE(remove_const)
KP_TYPE(remove_volatile) KP_TYPE(remove_reference) KP_TYPE(remove_pointer) KP_TYPE(remove_extent)
KP_TYPE(remove_all_extents) KP_TYPE(add_const) KP_TYPE(add_pointer) KP_TYPE(add_lvalue_reference)
KP_TYPE(aligned_storage)

template <class Value> constexpr const Value& min(const Value& a, const Value& b) { return b < a ? b : a; }
template <class Value> constexpr const Value& max(const Value& a, const Value& b) { return a < b ? b : a; }
template <class Value> constexpr const Value& clamp(const Value& x, const Value& low, const Value& high) {
    return x < low ? low : high < x ? high : x;
}

#define KP_MATHS(name) using ::name, ::name##f;
KP_MATHS(sin) KP_MATHS(cos) KP_MATHS(tan) KP_MATHS(asin) KP_MATHS(acos) KP_MATHS(atan) KP_MATHS(atan2)
KP_MATHS(sinh) KP_MATHS(cosh) KP_MATHS(tanh) KP_MATHS(asinh) KP_MATHS(acosh) KP_MATHS(atanh)
KP_MATHS(exp) KP_MATHS(exp2) KP_MATHS(expm1) KP_MATHS(log) KP_MATHS(log2) KP_MATHS(log10) KP_MATHS(log1p)
KP_MATHS(pow) KP_MATHS(sqrt) KP_MATHS(cbrt) KP_MATHS(hypot) KP_MATHS(erf) KP_MATHS(erfc) KP_MATHS(tgamma)
KP_MATHS(lgamma) KP_MATHS(floor) KP_MATHS(ceil) KP_MATHS(trunc) KP_MATHS(round) KP_MATHS(lround) KP_MATHS(llround)
KP_MATHS(rint) KP_MATHS(lrint) KP_MATHS(llrint) KP_MATHS(nearbyint) KP_MATHS(fmod) KP_MATHS(remainder)
KP_MATHS(remquo) KP_MATHS(fabs) KP_MATHS(fmin) KP_MATHS(fmax) KP_MATHS(fdim) KP_MATHS(fma) KP_MATHS(copysign)
KP_MATHS(nextafter) KP_MATHS(frexp) KP_MATHS(ldexp) KP_MATHS(modf) KP_MATHS(scalbn) KP_MATHS(logb) KP_MATHS(ilogb)
using ::abs, ::labs, ::llabs, ::isnan, ::isinf, ::isfinite, ::signbit, ::memcpy, ::memset, ::printf;
}  // namespace std
