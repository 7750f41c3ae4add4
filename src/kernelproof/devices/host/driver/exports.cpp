// Every name that a program may look for, since some abort on a missing one. What api/ does not define is refused.
// library.py defines the lists, from names/.
#include <cstring>

#include "../core/core.h"

#define KP_EXPORT extern "C" [[gnu::visibility("default")]]

namespace kp::driver {
thread_local bool is_per_thread = false;
}

namespace {

constexpr int cublas_not_supported = 15, cufft_not_supported = 16;

int refuse(const char* name, int error) {
    const kp::core::Call call(nullptr);
    kp::core::not_supported(name);
    return error;
}

// Every argument of the API is passed as a word. Reading more of them than there are does no harm.
#define KP_WORDS(type) type a, type b, type c, type d, type e, type f, type g, type h, type i, type j, type k
using Words = int (*)(KP_WORDS(size_t));

int per_thread(Words function, KP_WORDS(size_t)) {
    kp::driver::is_per_thread = true;
    const int error = function(KP_WORDS());
    kp::driver::is_per_thread = false;
    return error;
}

}  // namespace

#define KP_REFUSED(name, words, error) \
    KP_EXPORT [[gnu::weak]] int name(KP_WORDS(size_t)) { return refuse(words, error); }
#define KP_DRIVER(name) KP_REFUSED(name, #name, cudaErrorNotSupported)
#define KP_CUBLAS(name) KP_REFUSED(name, "cuBLAS (" #name ")", cublas_not_supported)
#define KP_CUBLAS_LT(name) KP_REFUSED(name, "cuBLASLt (" #name ")", cublas_not_supported)
#define KP_CUFFT(name) KP_REFUSED(name, "cuFFT (" #name ")", cufft_not_supported)
#define KP_PER_THREAD(name, suffix) \
    KP_EXPORT int name##suffix(KP_WORDS(size_t)) { return per_thread(name, KP_WORDS()); }
KP_DRIVER_NAMES(KP_DRIVER)
KP_PER_THREAD_NAMES(KP_PER_THREAD)
KP_CUBLAS_NAMES(KP_CUBLAS)
KP_CUBLASLT_NAMES(KP_CUBLAS_LT)
KP_CUFFT_NAMES(KP_CUFFT)

namespace kp::driver {

// The function as it was at that version of CUDA, or null.
void* exported(const char* name, int version, bool is_per_thread) {
    struct Revision {
        const char* name;
        int since;
        Words plain, per_thread;
    };
#define KP_REVISION(name, since, plain, per_thread) {#name, since, plain, per_thread},
    static const Revision oldest_first[] = {KP_REVISIONS(KP_REVISION)};
    Words found = nullptr;
    for (const Revision& revision : oldest_first)
        if (revision.since <= version && !strcmp(revision.name, name))
            found = is_per_thread ? revision.per_thread : revision.plain;
    return reinterpret_cast<void*>(found);
}

}  // namespace kp::driver
