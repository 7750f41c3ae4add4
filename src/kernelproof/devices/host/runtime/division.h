// x86 traps on an integer division that a GPU carries out. This finishes the instruction in its place.
#pragma once

#include <ucontext.h>

#include <cstring>

#include "launch.h"

namespace kp {

// The least integer divided by -1 wraps, with no remainder. With `by_zero_too`, a division by 0 sets every bit.
inline bool finish_division([[maybe_unused]] mcontext_t& machine, [[maybe_unused]] bool by_zero_too) {
#if defined(__x86_64__)
    constexpr int by_number[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                 REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    greg_t* registers = machine.gregs;
    const unsigned char* next = reinterpret_cast<unsigned char*>(registers[REG_RIP]);
    const bool is_short = *next == 0x66 && ++next;
    const unsigned prefix = (*next & 0xf0) == 0x40 ? *next++ : 0;
    const unsigned opcode = *next++, operand = *next++, mode = operand >> 6;
    if ((opcode | 1) != 0xf7) return false;
    const unsigned bytes = opcode == 0xf6 ? 1 : prefix & 8 ? 8 : is_short ? 2 : 4;

    // The divisor is in a register, or at base + index * scale + displacement.
    const bool is_scaled = mode != 3 && (operand & 7) == 4;
    const unsigned parts = is_scaled ? *next++ : operand;
    const unsigned base = (parts & 7) | (prefix & 1) << 3, index = (parts >> 3 & 7) | (prefix & 2) << 2;
    const bool has_no_base = mode == 0 && base % 8 == 5, is_high_byte = mode == 3 && bytes == 1 && !prefix && base > 3;
    u64 value = has_no_base ? 0 : is_high_byte ? registers[by_number[base - 4]] >> 8 : registers[by_number[base]];
    if (is_scaled && index != 4) value += u64(registers[by_number[index]]) << (parts >> 6);
    if (mode == 1) value += static_cast<signed char>(*next++);
    if (mode == 2 || has_no_base) value += *reinterpret_cast<const int*>(next), next += 4;
    if (has_no_base && !is_scaled) value += u64(next);
    u64 divisor = 0;
    memcpy(&divisor, mode == 3 ? &value : reinterpret_cast<u64*>(value), bytes);

    if (!divisor && !by_zero_too) return false;
    const u64 ones = ~0ull >> (64 - 8 * bytes);
    if (bytes == 1) {  // The remainder goes into the byte above the quotient.
        registers[REG_RAX] = divisor ? registers[REG_RAX] & ~0xff00ll : registers[REG_RAX] | 0xffff;
    } else {
        const u64 kept = bytes == 2 ? registers[REG_RDX] & ~ones : 0;
        registers[REG_RDX] = divisor ? kept : kept | ones;
        if (!divisor) registers[REG_RAX] |= ones;
    }
    registers[REG_RIP] = greg_t(next);
    return true;
#else
    return false;
#endif
}

}  // namespace kp
