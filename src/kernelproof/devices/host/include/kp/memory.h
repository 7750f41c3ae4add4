// Cache-hinted accesses, address spaces and shared memory.
#pragma once

#define KP_LOAD(name) template <class T> inline T name(const T* address) { return *address; }
#define KP_STORE(name) template <class T> inline void name(T* address, kp::Exactly<T> value) { *address = value; }
KP_LOAD(__ldg) KP_LOAD(__ldca) KP_LOAD(__ldcg) KP_LOAD(__ldcs) KP_LOAD(__ldlu) KP_LOAD(__ldcv)
KP_STORE(__stwb) KP_STORE(__stcg) KP_STORE(__stcs) KP_STORE(__stwt)

inline unsigned __isShared(const void* address) { return kp::is_shared(address); }
inline unsigned __isLocal(const void* address) { return kp::is_local(address); }
inline unsigned __isGlobal(const void* address) { return !__isShared(address) && !__isLocal(address); }

namespace kp {

// Constructed where a __shared__ variable is declared: by every thread, or once at load outside a function.
struct SharedUse {
    explicit SharedUse(SharedVariable& variable) {
        if (!position.block_serial || variable.used_by != position.block_serial) variable.use();
    }
    template <class T> explicit SharedUse(T*& dynamic) { use_dynamic_shared((void**)&dynamic); }
};

}  // namespace kp

// The build renames a variable `name` to `kp_like_name`, which only lends its type, and appends one of these.
#define KP_STATIC_SHARED(name)                                                                             \
    static_assert(sizeof kp_like_##name <= 48 << 10, "static shared memory is limited to 48 KiB");         \
    static kp::SharedVariable kp_memory_##name(sizeof kp_like_##name, __alignof__(kp_like_##name), #name); \
    static auto& name = *static_cast<decltype(kp_like_##name)*>(kp_memory_##name.data);                    \
    kp::SharedUse kp_use_##name(kp_memory_##name);
#define KP_DYNAMIC_SHARED(name)               \
    static decltype(&kp_like_##name[0]) name; \
    kp::SharedUse kp_use_##name(name);
