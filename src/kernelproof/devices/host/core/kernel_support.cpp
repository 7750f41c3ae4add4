// What compiled kernels call: their heap, and the handlers of the compiler's checks.
#include <cstdlib>

#include "state.h"

namespace kp::core {
namespace {

void* kernel_allocates(size_t bytes) {
    const Call call(nullptr);
    return allocate_for_kernel(bytes);
}

void undefined(const char* symptom, const char* detail, const void* check) {
    if (is_sanitizing() && in_kernel()) fault(symptom, detail, *static_cast<const Site*>(check));
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// Kernels are linked with --wrap for these: malloc, free, and the forms of new and delete.
void* __wrap_malloc(size_t bytes) { return in_kernel() ? kernel_allocates(bytes) : malloc(bytes); }
void* __wrap__Znwm(size_t bytes) { return in_kernel() ? kernel_allocates(bytes) : operator new(bytes); }
void* __wrap__Znam(size_t bytes) { return in_kernel() ? kernel_allocates(bytes) : operator new[](bytes); }
void __wrap_free(void* start) { in_kernel() ? release_for_kernel(start) : free(start); }
void __wrap__ZdlPv(void* start) { in_kernel() ? release_for_kernel(start) : operator delete(start); }
void __wrap__ZdaPv(void* start) { in_kernel() ? release_for_kernel(start) : operator delete[](start); }
void __wrap__ZdlPvm(void* start, size_t) { __wrap__ZdlPv(start); }
void __wrap__ZdaPvm(void* start, size_t) { __wrap__ZdaPv(start); }

// Programs are built with checks that return, since host code goes on as it does under nvcc.
void __ubsan_handle_type_mismatch_v1(const Site* check, const void* address) {
    if (in_kernel()) fault("misaligned access", "the address is not aligned for its type", *check, address);
}
void __ubsan_handle_out_of_bounds(const Site* check) {
    if (in_kernel()) fault("index out of bounds", "an index lies outside its array", *check);
}
void __ubsan_handle_missing_return(const Site* check) {
    fault("missing return", "a function ends without returning a value", *check);
}

#define KP_UNDEFINED(handler, name, detail) \
    void __ubsan_handle_##handler(const void* check) { undefined("sanitizer: " name, detail, check); }
KP_UNDEFINED(float_cast_overflow, "float-cast-overflow", "a value does not fit the integer type it is cast to")
KP_UNDEFINED(add_overflow, "signed-integer-overflow", "a signed sum overflows")
KP_UNDEFINED(sub_overflow, "signed-integer-overflow", "a signed difference overflows")
KP_UNDEFINED(mul_overflow, "signed-integer-overflow", "a signed product overflows")
KP_UNDEFINED(negate_overflow, "signed-integer-overflow", "a negation overflows")
KP_UNDEFINED(divrem_overflow, "integer-divide-by-zero", "a division is by zero, or overflows")
KP_UNDEFINED(shift_out_of_bounds, "shift", "a shift is negative, or too wide for its type")
}
#pragma GCC visibility pop

}  // namespace kp::core
