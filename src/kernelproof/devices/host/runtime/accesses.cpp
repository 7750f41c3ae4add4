// A `traced` build is compiled with -fsanitize=thread and linked to these, in place of ThreadSanitizer.
#include "accesses.h"

#include <math.h>

#include "block.h"
#include "races.h"
#include "shared.h"

namespace kp {
namespace {

using races::Kind;

struct Watch {
    size_t start, bytes;
    void (*hook)(const Access&);
} watches[2];

template <class T> bool lies_in(const T& object, const void* address) {
    return size_t(address) - size_t(&object) < sizeof object;
}

[[noreturn]] void outside_shared(const shared::Slot& slot, const Access& access) {
    char place[256], detail[320];
    shared::describe(slot, access.address, place, sizeof place);
    snprintf(detail, sizeof detail, "%s of %zu bytes at %s", access.writes ? "write" : "read", access.bytes, place);
    fault(access.writes ? "sanitizer: out-of-bounds write" : "sanitizer: out-of-bounds read", detail, {});
}

void check(const Access& access, Kind kind) {
    const shared::Slot* slot = shared::slot_of(access.address);
    if (slot) {
        const size_t offset = static_cast<const char*>(access.address) - slot->start;
        if (offset > slot->bytes || access.bytes > slot->bytes - offset) outside_shared(*slot, access);
    } else if (tracing.options.check_access) {
        const Objection objection = tracing.options.check_access(tracing.options.context, access);
        if (objection.symptom) fault(objection.symptom, objection.detail, {}, access.address);
    }
    if (kind == Kind::volatile_read) idle();
    if (races::active) races::access(access, kind, slot);
}

[[gnu::noinline]] void examine(const void* address, size_t bytes, Kind kind, const char* caller) {
    const Access access = {address, bytes, kind >= Kind::write, caller - 1};
    if (!bytes) return;
    if (!Fiber::is_running(__builtin_frame_address(0))) {
        for (const Watch& watch : watches)
            if (size_t(address) - watch.start < watch.bytes) watch.hook(access);
    } else if (!Fiber::is_running(address) && !lies_in(block, address) && !tracing.paused) {
        check(access, kind);
    }
}

[[gnu::always_inline]] inline void trace(const void* address, size_t bytes, Kind kind) {
    const Tracing::Allowed& allowed = tracing.allowed_near(address);
    const size_t offset = size_t(address) - allowed.start;
    const bool is_allowed = offset < allowed.bytes && bytes <= allowed.bytes - offset && kind != Kind::volatile_read;
    if ((is_allowed && Fiber::is_running(__builtin_frame_address(0))) || lies_in(position, address)) return;
    examine(address, bytes, kind, static_cast<char*>(__builtin_return_address(0)));
}

}  // namespace

void allow(const Access& access, size_t start, size_t bytes) {
    if (!races::active) tracing.allowed_near(access.address) = {start, bytes};
}

void forget_allowed() { memset(tracing.allowed, 0, sizeof tracing.allowed); }

void begin_atomic(const void* address, u64 bytes, bool block_only) {
    trace(address, bytes, block_only ? Kind::block_atomic : Kind::atomic);
    tracing.paused = true;
}

void end_atomic() { tracing.paused = false; }

void expect_stale_read(const void* address) {
    if (races::active) races::expect_stale_read(address);
}

void note_fence(bool block_only) {
    if (races::active) races::fence(block_only);
}

void watch_host_accesses(const void* start, size_t bytes, void (*hook)(const Access&)) {
    watches[watches[0].hook ? 1 : 0] = {size_t(start), bytes, hook};
}

}  // namespace kp

#pragma GCC visibility push(default)
extern "C" {

#define KP_CALLBACK(name, bytes, kind) \
    void __tsan_##name##bytes(void* address) { kp::trace(address, bytes, kp::Kind::kind); }
#define KP_SIZES(name, kind)                                                                                    \
    KP_CALLBACK(name, 1, kind) KP_CALLBACK(name, 2, kind) KP_CALLBACK(name, 4, kind) KP_CALLBACK(name, 8, kind) \
    KP_CALLBACK(name, 16, kind)
#define KP_CALLBACKS(kind) KP_SIZES(kind, kind) KP_SIZES(unaligned_##kind, kind)
KP_CALLBACKS(read) KP_CALLBACKS(write) KP_CALLBACKS(volatile_read) KP_CALLBACKS(volatile_write)

void __tsan_read_range(void* address, size_t bytes) { kp::trace(address, bytes, kp::Kind::read); }
void __tsan_write_range(void* address, size_t bytes) { kp::trace(address, bytes, kp::Kind::write); }
void __tsan_vptr_read(void** address) { kp::trace(address, sizeof *address, kp::Kind::read); }
void __tsan_vptr_update(void** address, void*) { kp::trace(address, sizeof *address, kp::Kind::write); }

// tracing.h sends the C library's functions here.
void* __tsan_memmove(void* to, const void* from, size_t bytes) {
    kp::trace(from, bytes, kp::Kind::read);
    kp::trace(to, bytes, kp::Kind::write);
    return memmove(to, from, bytes);
}
void* __tsan_memset(void* to, int value, size_t bytes) {
    kp::trace(to, bytes, kp::Kind::write);
    return memset(to, value, bytes);
}
[[gnu::alias("__tsan_memmove")]] void* __tsan_memcpy(void*, const void*, size_t);

#define KP_WRITES(pointer) kp::trace(pointer, sizeof *pointer, kp::Kind::write)
#define KP_MATHS(T, f)                                                                                        \
    T kp_traced_frexp##f(T x, int* exponent) { return KP_WRITES(exponent), frexp##f(x, exponent); }           \
    T kp_traced_modf##f(T x, T* whole) { return KP_WRITES(whole), modf##f(x, whole); }                        \
    T kp_traced_remquo##f(T x, T y, int* quotient) { return KP_WRITES(quotient), remquo##f(x, y, quotient); } \
    void kp_traced_sincos##f(T x, T* sine, T* cosine) {                                                       \
        KP_WRITES(sine), KP_WRITES(cosine), sincos##f(x, sine, cosine);                                       \
    }
KP_MATHS(float, f)
KP_MATHS(double, )

void* kp_traced_malloc(size_t bytes) {
    void* memory = malloc(bytes);
    if (memory && kp::races::active && kp::in_kernel()) kp::races::forget(memory, bytes);
    return memory;
}

void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
}
#pragma GCC visibility pop
