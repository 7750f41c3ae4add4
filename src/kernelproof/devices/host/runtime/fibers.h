// Stacks on which a GPU thread can be suspended at a barrier.
#pragma once

#include "mapping.h"

#if defined(__x86_64__) && !defined(KP_PORTABLE_FIBERS)
#define KP_OWN_SWITCH 1
#else
#include <ucontext.h>
#endif

// Present only in a process that has loaded AddressSanitizer.
#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void**, const void* bottom, size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void*, const void** old_bottom, size_t* old_size);
[[gnu::weak]] void __asan_poison_memory_region(const void*, size_t);
[[gnu::weak]] void __asan_unpoison_memory_region(const void*, size_t);
}
#pragma GCC visibility pop

namespace kp {

#ifdef KP_OWN_SWITCH
// swapcontext makes a system call for the signal mask, which costs more than most threads' work.
// This jumps, since a return to another caller is mispredicted, and so is each return after it.
[[gnu::always_inline]] inline void switch_stack(void** save, void* load) {
    asm volatile(R"(
        sub $128, %%rsp  # The red zone may be in use.
        push %%rbp
        lea 1f(%%rip), %%rax
        push %%rax
        mov %%rsp, (%0)
        mov %1, %%rsp
        pop %%rax
        jmp *%%rax
    1:  pop %%rbp
        add $128, %%rsp
    )"
        : "+D"(save), "+S"(load)
        :
        : "memory", "cc", "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0",
          "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",
          "xmm13", "xmm14", "xmm15");
}
#endif

class Fiber {
public:
    // `body` must call `arrive` first, and never return.
    void prepare(void (*body)(), unsigned number) {
        if (!bottom) {
            bottom = map_guarded(stack_bytes) - stack_bytes;
            own_stack = size_t(bottom);
            size = stack_bytes - number % 64 * 320;  // Staggered, or all stack tops share one cache set.
        }
#ifdef KP_OWN_SWITCH
        void** top = (void**)(static_cast<const char*>(bottom) + size);
        top[-1] = nullptr;
        top[-2] = reinterpret_cast<void*>(body);
        saved = top - 2;
#else
        getcontext(&saved);
        saved.uc_stack = {const_cast<void*>(bottom), 0, size};
        makecontext(&saved, body, 0);
#endif
    }

    [[gnu::always_inline]] void switch_to(Fiber& next) {
        previous = this;
        running_stack = next.own_stack;
        if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(&fake_stack, next.bottom, next.size);
#ifdef KP_OWN_SWITCH
        switch_stack(&saved, next.saved);
#else
        swapcontext(&saved, &next.saved);
#endif
        arrive();
    }

    void arrive() {
        if (__sanitizer_finish_switch_fiber)
            __sanitizer_finish_switch_fiber(fake_stack, &previous->bottom, &previous->size);
    }

    bool holds(const void* address) const { return size_t(address) - own_stack < stack_bytes; }

    // Whether `address` lies on the stack of the kernel's running thread. Any thread of the process may ask.
    static bool is_running(const void* address) { return size_t(address) - running_stack < stack_bytes; }

    const void* outermost_frame = nullptr;

    // Frames that never returned leave their red zones behind.
    void abandon() {
        if (bottom && __asan_unpoison_memory_region) __asan_unpoison_memory_region(bottom, size);
    }

private:
    static constexpr size_t stack_bytes = 256 << 10;
    static constexpr size_t no_stack = size_t(1) << 63;  // The scheduler's, which runs on its caller's.
    static inline Fiber* previous;
    static inline size_t running_stack = no_stack;
    size_t own_stack = no_stack;
    const void* bottom = nullptr;
    size_t size = 0;
    void* fake_stack = nullptr;
#ifdef KP_OWN_SWITCH
    void* saved = nullptr;
#else
    ucontext_t saved;
#endif
};

}  // namespace kp
