// What all parts of the core share.
#pragma once

#include <map>

#include "core.h"

namespace kp::core {

// A program's own static constructors and destructors may use the device, so its state outlives them.
template <class T> T& lasting() {
    static T& only = *new T;
    return only;
}

inline Error sticky = cudaSuccess;
inline thread_local bool in_callback = false;
inline thread_local const void* api_caller = nullptr;

// No handle is given out twice, so a stale one is known.
template <class Handle, class T> class Handles {
public:
    Handle add(T item) {
        const Handle handle = reinterpret_cast<Handle>(next += 16);
        items.emplace(handle, std::move(item));
        return handle;
    }
    T* find(Handle handle) {
        const auto found = items.find(handle);
        return found == items.end() ? nullptr : &found->second;
    }
    std::map<Handle, T> items;

private:
    size_t next = 1 << 20;
};

}  // namespace kp::core
