// In a kernel, a failed assertion ends the launch. Like the system's header, this one reads NDEBUG at each inclusion.
#ifndef __CUDACC__
#include_next <assert.h>
#else

#ifndef KP_ASSERT_H
#define KP_ASSERT_H

extern "C" [[noreturn]] void __assert_fail(const char*, const char*, unsigned, const char*) noexcept;

namespace kp {
[[noreturn]] inline void assertion_failed(const char* condition, const char* function, Site site) {
    if (in_kernel()) fault("assertion failed", condition, site);
    __assert_fail(condition, site.file, site.line, function);
}
}  // namespace kp
#endif

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : kp::assertion_failed(#__VA_ARGS__, __PRETTY_FUNCTION__, KP_HERE))
#endif

#endif
