// Arithmetic, comparisons and maths for the types of narrow_types.h. Whoever includes this also sets KP_OPERATORS and
// KP_PAIR_OPERATORS, to say whether those are wanted. All the settings are dropped at the end.

// Each defines a function, and its form for pairs. `value` is an expression of the doubles a, b and c, rounded once.
#define KP_NARROW1(name, pair_name, value)                                                         \
    KP_OVERLOAD KP_T name(KP_T p) { const double a = p.kp_value(); return KP_T::kp_round(value); } \
    KP_OVERLOAD KP_T2 pair_name(KP_T2 p) { return {name(p.x), name(p.y)}; }
#define KP_NARROW2(name, pair_name, value)               \
    KP_OVERLOAD KP_T name(KP_T p, KP_T q) {              \
        const double a = p.kp_value(), b = q.kp_value(); \
        return KP_T::kp_round(value);                    \
    }                                                    \
    KP_OVERLOAD KP_T2 pair_name(KP_T2 p, KP_T2 q) { return {name(p.x, q.x), name(p.y, q.y)}; }
#define KP_NARROW_FUSED(suffix, value)                                                     \
    KP_OVERLOAD KP_T __hfma##suffix(KP_T p, KP_T q, KP_T r) {                              \
        const double a = kp::fused_for_rounding(p.kp_value(), q.kp_value(), r.kp_value()); \
        return KP_T::kp_round(value);                                                      \
    }                                                                                      \
    KP_OVERLOAD KP_T2 __hfma2##suffix(KP_T2 p, KP_T2 q, KP_T2 r) {                         \
        return {__hfma##suffix(p.x, q.x, r.x), __hfma##suffix(p.y, q.y, r.y)};             \
    }

#define KP_NARROW_ARITHMETIC(name, op)        \
    KP_NARROW2(name, name##2, a op b)         \
    KP_NARROW2(name##_rn, name##2_rn, a op b) \
    KP_NARROW2(name##_sat, name##2_sat, kp::clamp_to_unit(a op b))
KP_NARROW_ARITHMETIC(__hadd, +) KP_NARROW_ARITHMETIC(__hsub, -) KP_NARROW_ARITHMETIC(__hmul, *)
KP_NARROW2(__hdiv, __h2div, a / b)
KP_NARROW1(__hneg, __hneg2, -a)
KP_NARROW1(__habs, __habs2, __builtin_fabs(a))
KP_NARROW2(__hmin, __hmin2, kp::lesser(a, b))
KP_NARROW2(__hmax, __hmax2, kp::greater(a, b))
KP_NARROW2(__hmin_nan, __hmin2_nan, a != a || b != b ? a + b : kp::lesser(a, b))
KP_NARROW2(__hmax_nan, __hmax2_nan, a != a || b != b ? a + b : kp::greater(a, b))
KP_NARROW_FUSED(, a)
KP_NARROW_FUSED(_sat, kp::clamp_to_unit(a))
KP_NARROW_FUSED(_relu, a <= 0 ? 0 : a)

// For atomics and shuffles, which are declared before the types and cannot count on the operators.
template <> inline constexpr bool kp::is_narrow<KP_T> = true;
template <> inline constexpr bool kp::is_narrow<KP_T2> = true;
KP_OVERLOAD KP_T kp_sum(KP_T a, KP_T b) { return __hadd(a, b); }
KP_OVERLOAD KP_T2 kp_sum(KP_T2 a, KP_T2 b) { return __hadd2(a, b); }

// a * b + c, each pair being a complex number.
KP_OVERLOAD KP_T2 __hcmadd(KP_T2 a, KP_T2 b, KP_T2 c) {
    return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

#define KP_NARROW_MATHS(name, value) KP_NARROW1(h##name, h2##name, value)
#define KP_NARROW_LIBM(name) KP_NARROW_MATHS(name, __builtin_##name(a))
KP_NARROW_LIBM(trunc) KP_NARROW_LIBM(ceil) KP_NARROW_LIBM(floor) KP_NARROW_LIBM(rint) KP_NARROW_LIBM(sqrt)
KP_NARROW_LIBM(log) KP_NARROW_LIBM(log2) KP_NARROW_LIBM(log10) KP_NARROW_LIBM(exp) KP_NARROW_LIBM(exp2)
KP_NARROW_LIBM(sin) KP_NARROW_LIBM(cos) KP_NARROW_LIBM(tanh)
KP_NARROW_MATHS(exp10, __builtin_pow(10, a))
KP_NARROW_MATHS(rcp, 1 / a)
KP_NARROW_MATHS(rsqrt, 1 / __builtin_sqrt(a))
KP_NARROW_MATHS(tanh_approx, __builtin_tanh(a))

// For a pair, a comparison gives 1.0 or 0.0 in each half, a mask, or whether it holds for both halves.
#define KP_NARROW_COMPARISON(name, holds)                                                                        \
    KP_OVERLOAD bool __h##name(KP_T p, KP_T q) { const float a = p.kp_value(), b = q.kp_value(); return holds; } \
    KP_OVERLOAD KP_T2 __h##name##2(KP_T2 p, KP_T2 q) {                                                           \
        return KP_NAME(__floats2, 2_rn)(__h##name(p.x, q.x), __h##name(p.y, q.y));                               \
    }                                                                                                            \
    KP_OVERLOAD unsigned __h##name##2_mask(KP_T2 p, KP_T2 q) {                                                   \
        return __h##name(p.x, q.x) * 0xffffu | __h##name(p.y, q.y) * 0xffff0000u;                                \
    }                                                                                                            \
    KP_OVERLOAD bool __hb##name##2(KP_T2 p, KP_T2 q) { return __h##name(p.x, q.x) && __h##name(p.y, q.y); }
// The form that ends in u also holds if either side is NaN.
#define KP_NARROW_COMPARISONS(name, holds) \
    KP_NARROW_COMPARISON(name, holds) KP_NARROW_COMPARISON(name##u, a != a || b != b || holds)
KP_NARROW_COMPARISONS(eq, a == b) KP_NARROW_COMPARISONS(lt, a < b) KP_NARROW_COMPARISONS(le, a <= b)
KP_NARROW_COMPARISONS(ne, a < b || a > b) KP_NARROW_COMPARISONS(gt, a > b) KP_NARROW_COMPARISONS(ge, a >= b)
KP_OVERLOAD bool __hisnan(KP_T a) { return __hneu(a, a); }
KP_OVERLOAD KP_T2 __hisnan2(KP_T2 a) { return __hneu2(a, a); }
KP_OVERLOAD int __hisinf(KP_T a) { return __builtin_isinf_sign(a.kp_value()); }

#define KP_NARROW_OPERATOR(T, op, function)                                      \
    KP_OVERLOAD T operator op(const T& a, const T& b) { return function(a, b); } \
    KP_OVERLOAD T& operator op##=(T& a, const T& b) { return a = function(a, b); }
#define KP_NARROW_STEP(T, op, function, one)                          \
    KP_OVERLOAD T& operator op(T& a) { return a = function(a, one); } \
    KP_OVERLOAD T operator op(T& a, int) { const T before = a; return op a, before; }
#define KP_NARROW_RELATION(T, op, function) \
    KP_OVERLOAD bool operator op(const T& a, const T& b) { return function(a, b); }
// `n` is empty or 2, and `compare` is how the name of a comparison starts.
#define KP_NARROW_OPERATORS(T, n, compare, one)                                          \
    KP_NARROW_OPERATOR(T, +, __hadd##n) KP_NARROW_OPERATOR(T, -, __hsub##n)              \
    KP_NARROW_OPERATOR(T, *, __hmul##n) KP_NARROW_OPERATOR(T, /, __h##n##div)            \
    KP_NARROW_STEP(T, ++, __hadd##n, one) KP_NARROW_STEP(T, --, __hsub##n, one)          \
    KP_OVERLOAD T operator+(const T& a) { return a; }                                    \
    KP_OVERLOAD T operator-(const T& a) { return __hneg##n(a); }                         \
    KP_NARROW_RELATION(T, ==, compare##eq##n) KP_NARROW_RELATION(T, !=, compare##neu##n) \
    KP_NARROW_RELATION(T, <, compare##lt##n) KP_NARROW_RELATION(T, <=, compare##le##n)   \
    KP_NARROW_RELATION(T, >, compare##gt##n) KP_NARROW_RELATION(T, >=, compare##ge##n)
#if KP_OPERATORS
KP_NARROW_OPERATORS(KP_T, , __h, KP_T::kp_round(1))
#endif
#if KP_PAIR_OPERATORS
KP_NARROW_OPERATORS(KP_T2, 2, __hb, KP_NAME(__float2, 2_rn)(1))
#endif

#undef KP_T
#undef KP_T2
#undef KP_RAW
#undef KP_RAW2
#undef KP_OTHER
#undef KP_FORMAT
#undef KP_NAME
#undef KP_IMPLICIT
#undef KP_OPERATORS
#undef KP_PAIR_OPERATORS
