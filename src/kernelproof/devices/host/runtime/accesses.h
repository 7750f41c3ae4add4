// The state behind the calls that a `traced` build makes for its loads and stores.
#pragma once

#include "launch.h"

namespace kp {

inline struct Tracing {
    Options options;
    bool paused = false;
} tracing;

}  // namespace kp
