// A `traced` build is compiled with -fsanitize=thread and linked to these, in place of ThreadSanitizer.
#include "accesses.h"

#include "block.h"
#include "shared.h"

namespace kp {
namespace {

struct {
    size_t start, bytes;
    void (*hook)(const Access&);
} watched;

template <class T> bool lies_in(const T& object, const void* address) {
    return size_t(address) - size_t(&object) < sizeof object;
}

[[noreturn]] void outside_shared(const shared::Slot& slot, const Access& access) {
    char place[256], detail[320];
    shared::describe(slot, access.address, place, sizeof place);
    snprintf(detail, sizeof detail, "%s of %zu bytes at %s", access.writes ? "write" : "read", access.bytes, place);
    fault(access.writes ? "sanitizer: out-of-bounds write" : "sanitizer: out-of-bounds read", detail, {});
}

void check(const Access& access) {
    if (const shared::Slot* slot = shared::slot_of(access.address)) {
        const size_t offset = static_cast<const char*>(access.address) - slot->start;
        if (offset > slot->bytes || access.bytes > slot->bytes - offset) outside_shared(*slot, access);
    } else if (tracing.options.check_access) {
        const Objection objection = tracing.options.check_access(tracing.options.context, access);
        if (objection.symptom) fault(objection.symptom, objection.detail, {}, access.address);
    }
}

[[gnu::always_inline]] inline void trace(const void* address, size_t bytes, bool writes) {
    const void* code = static_cast<char*>(__builtin_return_address(0)) - 1;
    if (!bytes) return;
    if (!Fiber::is_running(__builtin_frame_address(0))) {
        if (size_t(address) - watched.start < watched.bytes) watched.hook({address, bytes, writes, code});
    } else if (!lies_in(position, address) && !Fiber::is_running(address) && !lies_in(block, address)) {
        if (!tracing.paused) check({address, bytes, writes, code});
    }
}

}  // namespace

void watch_host_accesses(const void* start, size_t bytes, void (*hook)(const Access&)) {
    watched = {size_t(start), bytes, hook};
}

}  // namespace kp

#pragma GCC visibility push(default)
extern "C" {

#define KP_TRACED(prefix, bytes)                                                             \
    void __tsan_##prefix##read##bytes(void* address) { kp::trace(address, bytes, false); }   \
    void __tsan_##prefix##write##bytes(void* address) { kp::trace(address, bytes, true); }
#define KP_TRACED_SIZES(prefix) \
    KP_TRACED(prefix, 1) KP_TRACED(prefix, 2) KP_TRACED(prefix, 4) KP_TRACED(prefix, 8) KP_TRACED(prefix, 16)
KP_TRACED_SIZES()
KP_TRACED_SIZES(unaligned_)
KP_TRACED_SIZES(volatile_)
KP_TRACED_SIZES(unaligned_volatile_)

void __tsan_read_range(void* address, size_t bytes) { kp::trace(address, bytes, false); }
void __tsan_write_range(void* address, size_t bytes) { kp::trace(address, bytes, true); }
void __tsan_vptr_read(void** address) { kp::trace(address, sizeof *address, false); }
void __tsan_vptr_update(void** address, void*) { kp::trace(address, sizeof *address, true); }

// reports.h sends the C library's three here.
void* __tsan_memmove(void* to, const void* from, size_t bytes) {
    kp::trace(from, bytes, false);
    kp::trace(to, bytes, true);
    return memmove(to, from, bytes);
}
void* __tsan_memset(void* to, int value, size_t bytes) {
    kp::trace(to, bytes, true);
    return memset(to, value, bytes);
}
[[gnu::alias("__tsan_memmove")]] void* __tsan_memcpy(void*, const void*, size_t);

void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
}
#pragma GCC visibility pop
