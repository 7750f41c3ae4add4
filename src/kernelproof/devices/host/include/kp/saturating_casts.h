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

# An overflow gives the least integer, whose complement is the greatest.
.macro kp_saturate format, bits, move, source, result
    mov\format \source, %xmm15
    .ifc \format\bits, ss31  # Only this conversion turns NaN into 0 on a GPU.
    movaps %xmm15, %xmm14
    cmpordss %xmm14, %xmm14
    andps %xmm14, %xmm15
    .endif
    cvtt\format\()2si %xmm15, \result
    mov\format .Lkp_\format\()_\bits(%rip), %xmm14
    cmple\format %xmm15, %xmm14
    pshufd $0, %xmm14, %xmm14
    \move \result, %xmm15
    pxor %xmm14, %xmm15
    \move %xmm15, \result
.endm

# The commas of a source such as (%rax,%rdx,4) split it into several arguments.
.macro kp_convert format, bits, move, a, b, c, d
    .ifb \c
    kp_saturate \format, \bits, \move, "\a", \b
    .else
    .ifb \d
    kp_saturate \format, \bits, \move, "\a,\b", \c
    .else
    kp_saturate \format, \bits, \move, "\a,\b,\c", \d
    .endif
    .endif
.endm

.macro cvttss2sil operands:vararg
    kp_convert ss, 31, movd, \operands
.endm
.macro cvttss2siq operands:vararg
    kp_convert ss, 63, movq, \operands
.endm
.macro cvttsd2sil operands:vararg
    kp_convert sd, 31, movd, \operands
.endm
.macro cvttsd2siq operands:vararg
    kp_convert sd, 63, movq, \operands
.endm
)");
#endif
