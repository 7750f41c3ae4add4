// A GPU saturates `(int)3e38f`, where x86 gives INT_MIN, and many kernels rely on that. ARM saturates too,
// and Clang has a flag for it. GCC has none, so these assembler macros stand in for its four conversions.
// They leave the condition flags alone, and work in two registers that the build keeps from the compiler.
#pragma once

#if defined(__x86_64__) && !defined(__clang__)
asm(R"(
.pushsection .rodata
.balign 8
.Lkp_sd_31: .double 2147483648
.Lkp_sd_63: .double 9223372036854775808
.Lkp_ss_31: .float 2147483648
.Lkp_ss_63: .float 9223372036854775808
.popsection

# Converts xmm15. An overflow gives the least integer, whose complement is the greatest.
.macro kp_saturate format, bits, move, result
    cvtt\format\()2si %xmm15, \result
    mov\format .Lkp_\format\()_\bits(%rip), %xmm14
    cmple\format %xmm15, %xmm14
    pshufd $0, %xmm14, %xmm14
    \move \result, %xmm15
    pxor %xmm14, %xmm15
    \move %xmm15, \result
.endm

# Only this conversion turns NaN into 0 on a GPU.
.macro cvttss2sil source, result
    movss \source, %xmm15
    movaps %xmm15, %xmm14
    cmpordss %xmm14, %xmm14
    andps %xmm14, %xmm15
    kp_saturate ss, 31, movd, \result
.endm

.macro cvttss2siq source, result
    movss \source, %xmm15
    kp_saturate ss, 63, movq, \result
.endm

.macro cvttsd2sil source, result
    movsd \source, %xmm15
    kp_saturate sd, 31, movd, \result
.endm

.macro cvttsd2siq source, result
    movsd \source, %xmm15
    kp_saturate sd, 63, movq, \result
.endm
)");
#endif
