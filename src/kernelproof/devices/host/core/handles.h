// Containers for the state of the core, and of the APIs over it.
#pragma once

#include <cstddef>
#include <map>

namespace kp::core {

// A program's own static constructors and destructors may use the device, so its state outlives them.
template <class T> T& lasting() {
    static T& only = *new T;
    return only;
}

inline size_t next_handle = 1 << 20;

// No handle is given out twice, for any kind of thing, so a stale one is known.
template <class Handle> Handle new_handle() { return reinterpret_cast<Handle>(next_handle += 16); }

template <class Handle, class T> class Handles {
public:
    Handle add(T item) {
        const Handle handle = new_handle<Handle>();
        items.emplace(handle, std::move(item));
        return handle;
    }
    T* find(Handle handle) {
        const auto found = items.find(handle);
        return found == items.end() ? nullptr : &found->second;
    }
    std::map<Handle, T> items;
};

}  // namespace kp::core
