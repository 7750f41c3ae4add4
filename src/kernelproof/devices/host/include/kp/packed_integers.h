// Intrinsics on the 8-bit or 16-bit lanes of a word, and the 32-bit forms that belong to the same families.
#pragma once

namespace kp {

// No lane overflows before it is cut to size.
using Wide = long long;
using LaneFunction = Wide (*)(Wide a, Wide b, Wide c);

template <class T> inline Wide lane_of(unsigned word, int index) { return T(word >> 8 * sizeof(T) * index); }

template <class T> inline unsigned each_lane(LaneFunction function, unsigned a, unsigned b = 0, unsigned c = 0) {
    T lanes[4 / sizeof(T)];
    for (int i = 0; i < 4 / sizeof(T); ++i)
        lanes[i] = T(function(lane_of<T>(a, i), lane_of<T>(b, i), lane_of<T>(c, i)));
    return bit_cast<unsigned>(lanes);
}

// Multiplies the lanes of `a` by those of `b` from `first` on.
template <class A, class B> inline unsigned dot(unsigned a, unsigned b, int first, unsigned sum) {
    for (int i = 0; i < 4 / sizeof(A); ++i) sum += unsigned(lane_of<A>(a, i) * lane_of<B>(b, first + i));
    return sum;
}

// Sets `a_wins` for one lane, and returns the winner's bits in their place.
template <class T> inline unsigned contest(bool largest, unsigned a, unsigned b, int lane, bool* a_wins) {
    const Wide first = lane_of<T>(a, lane), second = lane_of<T>(b, lane);
    *a_wins = largest ? first >= second : first <= second;
    return (*a_wins ? a : b) & (sizeof(T) == 4 ? ~0u : 0xffffu << 16 * lane);
}

}  // namespace kp

// These are templates only so that they cost little to compile until used. `T` is the type of a lane.
#define KP_LANES(Word, name, LaneType, value, parameters, ...)                                                      \
    template <class T = LaneType> inline Word name parameters {                                                     \
        return kp::each_lane<T>([](kp::Wide a, kp::Wide b, kp::Wide c) -> kp::Wide { return value; }, __VA_ARGS__); \
    }
#define KP_LANES1(name, T, value) KP_LANES(unsigned, name, T, value, (unsigned x), x)
#define KP_LANES2(Word, name, T, value) KP_LANES(Word, name, T, value, (Word x, Word y), x, y)
#define KP_LANES3(Word, name, T, value) KP_LANES(Word, name, T, value, (Word x, Word y, Word z), x, y, z)

#define KP_LANE_COMPARISON(name, T, holds) \
    KP_LANES2(unsigned, __vset##name, T, holds) KP_LANES2(unsigned, __vcmp##name, T, -(holds))
// `sign` is s or u, for signed or unsigned lanes, and `n` is their number.
#define KP_LANES_BY_SIGN(sign, n, LaneType)                                                            \
    KP_LANES2(unsigned, __vadd##sign##s##n, LaneType, kp::saturate<T>(a + b))                          \
    KP_LANES2(unsigned, __vsub##sign##s##n, LaneType, kp::saturate<T>(a - b))                          \
    KP_LANES2(unsigned, __vavg##sign##n, LaneType, (a + b + (a + b >= 0)) >> 1)                        \
    KP_LANES2(unsigned, __vmin##sign##n, LaneType, min(a, b))                                          \
    KP_LANES2(unsigned, __vmax##sign##n, LaneType, max(a, b))                                          \
    KP_LANES2(unsigned, __vabsdiff##sign##n, LaneType, llabs(a - b))                                   \
    KP_LANE_COMPARISON(lt##sign##n, LaneType, a < b) KP_LANE_COMPARISON(le##sign##n, LaneType, a <= b) \
    KP_LANE_COMPARISON(gt##sign##n, LaneType, a > b) KP_LANE_COMPARISON(ge##sign##n, LaneType, a >= b) \
    template <class T = LaneType> inline unsigned __vsad##sign##n(unsigned x, unsigned y) {            \
        unsigned sum = 0;                                                                              \
        for (int i = 0; i < n; ++i) sum += llabs(kp::lane_of<T>(x, i) - kp::lane_of<T>(y, i));         \
        return sum;                                                                                    \
    }
#define KP_LANE_FAMILY(n, Signed, Unsigned)                                                          \
    KP_LANES_BY_SIGN(s, n, Signed) KP_LANES_BY_SIGN(u, n, Unsigned)                                  \
    KP_LANES1(__vabs##n, Signed, llabs(a)) KP_LANES1(__vabsss##n, Signed, kp::saturate<T>(llabs(a))) \
    KP_LANES1(__vneg##n, Signed, -a) KP_LANES1(__vnegss##n, Signed, kp::saturate<T>(-a))             \
    KP_LANES2(unsigned, __vadd##n, Signed, a + b) KP_LANES2(unsigned, __vsub##n, Signed, a - b)      \
    KP_LANES2(unsigned, __vhaddu##n, Unsigned, (a + b) >> 1)                                         \
    KP_LANE_COMPARISON(eq##n, Signed, a == b) KP_LANE_COMPARISON(ne##n, Signed, a != b)
KP_LANE_FAMILY(2, short, unsigned short)
KP_LANE_FAMILY(4, signed char, unsigned char)

// The instructions for dynamic programming. `pick` is min or max.
#define KP_PICK(pick, Word, format, LaneType)                              \
    KP_LANES3(Word, __vi##pick##3_##format, LaneType, pick(pick(a, b), c)) \
    KP_LANES3(Word, __viadd##pick##_##format, LaneType, pick(kp::Wide(T(a + b)), c))
#define KP_PICK_RELU(pick, Word, format, LaneType)                                          \
    KP_LANES2(Word, __vi##pick##_##format##_relu, LaneType, max(pick(a, b), 0ll))           \
    KP_LANES3(Word, __vi##pick##3_##format##_relu, LaneType, max(pick(pick(a, b), c), 0ll)) \
    KP_LANES3(Word, __viadd##pick##_##format##_relu, LaneType, max(pick(kp::Wide(T(a + b)), c), 0ll))
#define KP_PICK_AND_TELL(pick, sign, Word, Half)                                                           \
    KP_OVERLOAD Word __vib##pick##_##sign##32(Word a, Word b, bool* a_wins) {                              \
        return kp::contest<Word>(pick(0, 1), a, b, 0, a_wins);                                             \
    }                                                                                                      \
    KP_OVERLOAD unsigned __vib##pick##_##sign##16x2(unsigned a, unsigned b, bool* high, bool* low) {       \
        return kp::contest<Half>(pick(0, 1), a, b, 1, high) | kp::contest<Half>(pick(0, 1), a, b, 0, low); \
    }
#define KP_PICKS(pick)                                                                    \
    KP_PICK(pick, int, s32, int) KP_PICK(pick, unsigned, s16x2, short)                    \
    KP_PICK(pick, unsigned, u32, unsigned) KP_PICK(pick, unsigned, u16x2, unsigned short) \
    KP_PICK_RELU(pick, int, s32, int) KP_PICK_RELU(pick, unsigned, s16x2, short)          \
    KP_PICK_AND_TELL(pick, s, int, short) KP_PICK_AND_TELL(pick, u, unsigned, unsigned short)
KP_PICKS(min)
KP_PICKS(max)

#define KP_DOT(name, Word, VectorA, VectorB, first)                                   \
    KP_OVERLOAD Word name(Word a, Word b, Word sum) {                                 \
        return kp::dot<decltype(VectorA::x), decltype(VectorB::x)>(a, b, first, sum); \
    }                                                                                 \
    KP_OVERLOAD Word name(VectorA a, VectorB b, Word sum) {                           \
        return name(kp::bit_cast<Word>(a), kp::bit_cast<Word>(b), sum);               \
    }
KP_DOT(__dp4a, int, char4, char4, 0) KP_DOT(__dp4a, unsigned, uchar4, uchar4, 0)
KP_DOT(__dp2a_lo, int, short2, char4, 0) KP_DOT(__dp2a_lo, unsigned, ushort2, uchar4, 0)
KP_DOT(__dp2a_hi, int, short2, char4, 2) KP_DOT(__dp2a_hi, unsigned, ushort2, uchar4, 2)
