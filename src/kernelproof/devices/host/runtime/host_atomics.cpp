// -fsanitize=thread also turns C++'s atomics into calls. They are host code's, so these only carry them out.
// Each takes a memory order last, and the strongest one serves for all.

constexpr int order = __ATOMIC_SEQ_CST;

#define KP_UPDATE(bits, T, name, builtin) \
    T __tsan_atomic##bits##_##name(volatile T* address, T value, int) { return builtin(address, value, order); }
#define KP_FETCH(bits, T, name) KP_UPDATE(bits, T, fetch_##name, __atomic_fetch_##name)
#define KP_COMPARE(bits, T, strength)                                                                            \
    int __tsan_atomic##bits##_compare_exchange_##strength(volatile T* address, T* expected, T value, int, int) { \
        return __atomic_compare_exchange_n(address, expected, value, false, order, order);                       \
    }
#define KP_ATOMICS(bits, T)                                                                                  \
    T __tsan_atomic##bits##_load(const volatile T* address, int) { return __atomic_load_n(address, order); } \
    void __tsan_atomic##bits##_store(volatile T* address, T value, int) {                                    \
        __atomic_store_n(address, value, order);                                                             \
    }                                                                                                        \
    T __tsan_atomic##bits##_compare_exchange_val(volatile T* address, T expected, T value, int, int) {       \
        return __sync_val_compare_and_swap(address, expected, value);                                        \
    }                                                                                                        \
    KP_UPDATE(bits, T, exchange, __atomic_exchange_n) KP_COMPARE(bits, T, strong) KP_COMPARE(bits, T, weak)  \
    KP_FETCH(bits, T, add) KP_FETCH(bits, T, sub) KP_FETCH(bits, T, and) KP_FETCH(bits, T, or)               \
    KP_FETCH(bits, T, xor) KP_FETCH(bits, T, nand)

#pragma GCC visibility push(default)
extern "C" {
KP_ATOMICS(8, unsigned char)
KP_ATOMICS(16, unsigned short)
KP_ATOMICS(32, unsigned)
KP_ATOMICS(64, unsigned long long)

void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(order); }
void __tsan_atomic_signal_fence(int) {}
}
#pragma GCC visibility pop
