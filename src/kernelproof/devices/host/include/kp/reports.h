// The functions that the compiler's sanitizer checks call. The stock ones report a line once and may end
// the process; these end the launch, every time.
#pragma once

#define KP_REPORT extern "C" __attribute__((no_sanitize("address", "thread", "undefined"), noinline, used, weak)) void

// Each check's data starts with its source position.
KP_REPORT __ubsan_handle_type_mismatch_v1_abort(void* check, void* address) {
    const kp::Site site = *static_cast<kp::Site*>(check);
    if (!address) kp::fault("memory fault", "access through a null pointer", site);
    kp::fault("misaligned access", "the address is not aligned for its type", site, address);
}

// Local and shared arrays have no guard pages between them.
KP_REPORT __ubsan_handle_out_of_bounds_abort(void* check, void*) {
    kp::fault("index out of bounds", "an index lies outside its array", *static_cast<kp::Site*>(check));
}

#ifdef KP_SANITIZE
#define KP_UNDEFINED(handler, name, detail, ...)                               \
    KP_REPORT __ubsan_handle_##handler##_abort(void* check, __VA_ARGS__) {     \
        kp::fault("sanitizer: " name, detail, *static_cast<kp::Site*>(check)); \
    }
KP_UNDEFINED(float_cast_overflow, "float-cast-overflow", "a value does not fit the integer type it is cast to", void*)
KP_UNDEFINED(add_overflow, "signed-integer-overflow", "a signed sum overflows", void*, void*)
KP_UNDEFINED(sub_overflow, "signed-integer-overflow", "a signed difference overflows", void*, void*)
KP_UNDEFINED(mul_overflow, "signed-integer-overflow", "a signed product overflows", void*, void*)
KP_UNDEFINED(negate_overflow, "signed-integer-overflow", "a negation overflows", void*)
KP_UNDEFINED(divrem_overflow, "integer-divide-by-zero", "a division is by zero, or overflows", void*, void*)
KP_UNDEFINED(shift_out_of_bounds, "shift", "a shift is negative, or too wide for its type", void*, void*)
KP_UNDEFINED(load_invalid_value, "invalid-value", "a bool or enum holds a value outside its type", void*)

KP_REPORT __ubsan_handle_missing_return(void* check) {
    kp::fault("sanitizer: return", "a function ends without returning a value", *static_cast<kp::Site*>(check));
}

#define KP_ADDRESS(access, verb, suffix, amount, ...)                                                            \
    KP_REPORT __asan_report_##access##suffix(void* address, ##__VA_ARGS__) {                                     \
        kp::fault("sanitizer: out-of-bounds " verb, verb " of " amount " outside any live buffer", {}, address); \
    }
#define KP_ADDRESSES(...) KP_ADDRESS(load, "read", __VA_ARGS__) KP_ADDRESS(store, "write", __VA_ARGS__)
KP_ADDRESSES(1, "1 byte")
KP_ADDRESSES(2, "2 bytes")
KP_ADDRESSES(4, "4 bytes")
KP_ADDRESSES(8, "8 bytes")
KP_ADDRESSES(16, "16 bytes")
KP_ADDRESSES(_n, "several bytes", long)
#endif
