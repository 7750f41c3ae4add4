// Integer functions and intrinsics.
#include "table.cuh"

#define ORDERED(a, b) BITS(min(a, b)) BITS(max(a, b))
#define MIXED(T) \
    ORDERED((T)A, (T)B) ORDERED((unsigned T)A, (T)B) ORDERED((T)A, (unsigned T)B) ORDERED((unsigned T)A, (unsigned T)B)

#define TWO(name) BITS(name(a, b))
#define THREE(name) BITS(name(a, b, c))
#define COMPARED(suffix) TWO(__vcmp##suffix) TWO(__vset##suffix)
#define BY_SIGN(sign, n)                                                                          \
    TWO(__vadd##sign##s##n) TWO(__vsub##sign##s##n) TWO(__vavg##sign##n) TWO(__vabsdiff##sign##n) \
    TWO(__vmin##sign##n) TWO(__vmax##sign##n) TWO(__vsad##sign##n)                                \
    COMPARED(lt##sign##n) COMPARED(le##sign##n) COMPARED(gt##sign##n) COMPARED(ge##sign##n)
#define LANES(n)                                                               \
    BY_SIGN(s, n) BY_SIGN(u, n) TWO(__vadd##n) TWO(__vsub##n) TWO(__vhaddu##n) \
    COMPARED(eq##n) COMPARED(ne##n)                                            \
    BITS(__vabs##n(a)) BITS(__vabsss##n(a)) BITS(__vneg##n(a)) BITS(__vnegss##n(a))

#define PICK(pick, format) THREE(__vi##pick##3_##format) THREE(__viadd##pick##_##format)
#define PICK_RELU(pick, format) PICK(pick, format##_relu) TWO(__vi##pick##_##format##_relu)
#define TELL(name) BITS(name##32(a, b, &high)) BITS(name##32(a, b, &high), high) \
    BITS(name##16x2(a, b, &high, &low)) BITS(name##16x2(a, b, &high, &low), 2 * high + low)
#define PICKS(pick)                                                     \
    PICK(pick, s32) PICK(pick, u32) PICK(pick, s16x2) PICK(pick, u16x2) \
    PICK_RELU(pick, s32) PICK_RELU(pick, s16x2) TELL(__vib##pick##_s) TELL(__vib##pick##_u)

#define DOT(name, Vector, fields)                                               \
    THREE(name) BITS(name(int(a), int(b), int(c)))                              \
    BITS(name(make_##Vector fields, make_char4(b, b >> 8, b >> 16, c), int(c))) \
    BITS(name(make_u##Vector fields, make_uchar4(b, b >> 8, b >> 16, c), c))

__device__ void all(Table& table, const Inputs& in) {
    const u64 A = in.integers[0], B = in.integers[1];
    const unsigned a = A, b = B, c = in.integers[2];
    bool high, low;

    MIXED(int) MIXED(long) MIXED(long long) ORDERED((short)A, (unsigned char)B)
    TWO(umin) TWO(umax) BITS(llmin(A, B)) BITS(llmax(A, B)) BITS(ullmin(A, B)) BITS(ullmax(A, B))
    BITS(abs((short)a)) BITS(abs(int(a | 1))) BITS(abs(long(A | 1))) BITS(abs((long long)(A | 1)))
    BITS(labs(A | 1)) BITS(llabs(A | 1))

    TWO(__mulhi) TWO(__umulhi) TWO(__mul24) TWO(__umul24) BITS(__mul64hi(A, B)) BITS(__umul64hi(A, B))
    BITS(__hadd(int(a), int(b))) TWO(__rhadd) TWO(__uhadd) TWO(__urhadd) THREE(__sad) THREE(__usad)
    BITS(__clz(a)) BITS(__ffs(a)) BITS(__popc(a)) BITS(__brev(a))
    BITS(__clzll(A)) BITS(__ffsll(A)) BITS(__popcll(A)) BITS(__brevll(A))
    BITS(__nv_bswap16(a)) BITS(__nv_bswap32(a)) BITS(__nv_bswap64(A)) THREE(__byte_perm)
    THREE(__funnelshift_l) THREE(__funnelshift_r) THREE(__funnelshift_lc) THREE(__funnelshift_rc)
    BITS(__funnelshift_lc(a, b, c % 40)) BITS(__funnelshift_rc(a, b, c % 40))
    BITS(__fns(a, b % 32, int(c % 25) - 12))

    LANES(2) LANES(4) PICKS(min) PICKS(max)
    DOT(__dp4a, char4, (a, a >> 8, a >> 16, a >> 24))
    DOT(__dp2a_lo, short2, (a, a >> 16)) DOT(__dp2a_hi, short2, (a, a >> 16))
}
TABLE(integers, all)
