// A 16-bit floating-point type, its pair, and their conversions. cuda_fp16.h and cuda_bf16.h each include this, with:
//   KP_T, KP_T2, KP_RAW, KP_RAW2   the types to define
//   KP_OTHER                       the other 16-bit type
//   KP_FORMAT                      a kp::Format
//   KP_NAME(before, after)         a function's name, with the type's in the middle
//   KP_IMPLICIT                    whether the type converts to and from numbers
// No name here is a single capital, since a source may have made that a macro by now.
// The conversions are as many as CUDA's, so that the same expressions are ambiguous and the same overloads are chosen.

struct KP_RAW { unsigned short x; };
struct alignas(4) KP_RAW2 { unsigned short x, y; };
struct KP_OTHER;

struct KP_T {
    unsigned short __x;

    KP_T() = default;
    constexpr KP_T(const KP_RAW& raw) : __x(raw.x) {}
    KP_T& operator=(const KP_RAW& raw) { return __x = raw.x, *this; }
    volatile KP_T& operator=(const KP_RAW& raw) volatile { return __x = raw.x, *this; }
    volatile KP_T& operator=(const volatile KP_RAW& raw) volatile { return __x = raw.x, *this; }
    operator KP_RAW() const { return {__x}; }
    operator KP_RAW() const volatile { return {__x}; }

    // These two work even where the conversions are switched off.
    static KP_T kp_round(double x, cudaRoundMode mode = kp::rn) {
        return KP_RAW{(unsigned short)KP_FORMAT::encode(x, mode)};
    }
    float kp_value() const { return KP_FORMAT::decode(__x); }

#if KP_IMPLICIT
    KP_T(float x) : KP_T(kp_round(x)) {}
    KP_T(double x) : __x(KP_FORMAT::encode_double(x)) {}
    template <class Integer, kp::If<kp::is_integer<Integer>> = 0>
    KP_T(Integer x) : KP_T(kp_round(kp::for_rounding(x))) {}
    template <class Other, kp::If<kp::is_same<Other, KP_OTHER>> = 0>
    explicit KP_T(Other x) : KP_T(x.kp_value()) {}

    operator float() const { return kp_value(); }
    constexpr operator bool() const { return __x & 0x7fff; }
#define KP_TRUNCATE(I) operator I() const { return kp::saturate<I>(kp_value()); }
    KP_TRUNCATE(char) KP_TRUNCATE(signed char) KP_TRUNCATE(unsigned char) KP_TRUNCATE(short) KP_TRUNCATE(unsigned short)
    KP_TRUNCATE(int) KP_TRUNCATE(unsigned) KP_TRUNCATE(long) KP_TRUNCATE(unsigned long)
    KP_TRUNCATE(long long) KP_TRUNCATE(unsigned long long)
#endif
};

struct alignas(4) KP_T2 {
    KP_T x, y;

    KP_T2() = default;
    constexpr KP_T2(const KP_T& x, const KP_T& y) : x(x), y(y) {}
    KP_T2(const KP_RAW2& raw) : x(KP_RAW{raw.x}), y(KP_RAW{raw.y}) {}
    operator KP_RAW2() const { return {x.__x, y.__x}; }
};

inline float KP_NAME(__, 2float)(KP_T x) { return x.kp_value(); }
inline KP_T KP_NAME(__float2, )(float x) { return KP_T::kp_round(x); }
inline KP_T KP_NAME(__double2, )(double x) { return KP_RAW{(unsigned short)KP_FORMAT::encode_double(x)}; }
inline signed char KP_NAME(__, 2char_rz)(KP_T x) { return kp::saturate<signed char>(x.kp_value()); }
inline unsigned char KP_NAME(__, 2uchar_rz)(KP_T x) { return kp::saturate<unsigned char>(x.kp_value()); }

#define KP_FROM_NUMBER(mode, name, N) \
    inline KP_T KP_NAME(__##name##2, _##mode)(N x) { return KP_T::kp_round(kp::for_rounding(x), kp::mode); }
#define KP_WITH_INTEGER(mode, name, I) \
    KP_FROM_NUMBER(mode, name, I)      \
    inline I KP_NAME(__, 2##name##_##mode)(KP_T x) { return kp::to_integer<I, kp::mode>(x.kp_value()); }
KP_EACH_MODE(KP_FROM_NUMBER, float, float)
KP_EACH_MODE(KP_WITH_INTEGER, short, short)
KP_EACH_MODE(KP_WITH_INTEGER, ushort, unsigned short)
KP_EACH_MODE(KP_WITH_INTEGER, int, int)
KP_EACH_MODE(KP_WITH_INTEGER, uint, unsigned)
KP_EACH_MODE(KP_WITH_INTEGER, ll, long long)
KP_EACH_MODE(KP_WITH_INTEGER, ull, unsigned long long)

inline short KP_NAME(__, _as_short)(KP_T x) { return x.__x; }
inline unsigned short KP_NAME(__, _as_ushort)(KP_T x) { return x.__x; }
inline KP_T KP_NAME(__short_as_, )(short bits) { return KP_RAW{(unsigned short)bits}; }
inline KP_T KP_NAME(__ushort_as_, )(unsigned short bits) { return KP_RAW{bits}; }

inline KP_T2 KP_NAME(make_, 2)(KP_T low, KP_T high) { return {low, high}; }
inline KP_T2 KP_NAME(__halves2, 2)(KP_T low, KP_T high) { return {low, high}; }
inline KP_T2 KP_NAME(__floats2, 2_rn)(float low, float high) { return {KP_T::kp_round(low), KP_T::kp_round(high)}; }
inline KP_T2 KP_NAME(__float2, 2_rn)(float x) { return KP_NAME(__floats2, 2_rn)(x, x); }
inline KP_T2 KP_NAME(__float22, 2_rn)(float2 both) { return KP_NAME(__floats2, 2_rn)(both.x, both.y); }
inline float2 KP_NAME(__, 22float2)(KP_T2 pair) { return {pair.x.kp_value(), pair.y.kp_value()}; }
inline float __low2float(KP_T2 pair) { return pair.x.kp_value(); }
inline float __high2float(KP_T2 pair) { return pair.y.kp_value(); }
inline KP_T KP_NAME(__low2, )(KP_T2 pair) { return pair.x; }
inline KP_T KP_NAME(__high2, )(KP_T2 pair) { return pair.y; }
inline KP_T2 KP_NAME(__low2, 2)(KP_T2 pair) { return {pair.x, pair.x}; }
inline KP_T2 KP_NAME(__high2, 2)(KP_T2 pair) { return {pair.y, pair.y}; }
inline KP_T2 KP_NAME(__lows2, 2)(KP_T2 a, KP_T2 b) { return {a.x, b.x}; }
inline KP_T2 KP_NAME(__highs2, 2)(KP_T2 a, KP_T2 b) { return {a.y, b.y}; }
inline KP_T2 __lowhigh2highlow(KP_T2 pair) { return {pair.y, pair.x}; }
