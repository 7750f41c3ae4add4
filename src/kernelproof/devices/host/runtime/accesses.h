// The state behind the calls that a `traced` build makes for its loads and stores.
#pragma once

#include "launch.h"

namespace kp {

inline struct Tracing {
    Options options;
    bool paused = false;
    // Most of a kernel's time would go to asking. The 2 MiB that an address lies in choose its place here.
    struct Allowed {
        size_t start, bytes;
    } allowed[128] = {};

    Allowed& allowed_near(const void* address) { return allowed[(size_t(address) >> 21) % 128]; }
} tracing;

}  // namespace kp
