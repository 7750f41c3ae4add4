// Preloaded, for programs that open NVRTC or the driver by a path of their own, as Python's wheels do.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

namespace {

bool is_replaced(const char* path) {
    const char* name = basename(path);
    return !strncmp(name, "libnvrtc.so", strlen("libnvrtc.so")) || !strncmp(name, "libcuda.so", strlen("libcuda.so"));
}

}  // namespace

// It has to end in a jump: the real dlopen searches the RUNPATH of whoever called it.
extern "C" [[gnu::visibility("default")]] void* dlopen(const char* path, int flags) {
    static decltype(&dlopen) real;
    if (!real) real = reinterpret_cast<decltype(real)>(dlsym(RTLD_NEXT, "dlopen"));
    return real(path && is_replaced(path) ? getenv("KERNELPROOF_STAND_IN") ?: path : path, flags);
}
