// What all parts of the core share.
#pragma once

#include "core.h"
#include "handles.h"

namespace kp::core {

inline Error sticky = cudaSuccess;
inline bool results_are_read = false;
inline thread_local bool in_callback = false;
inline thread_local const void* api_caller = nullptr;

}  // namespace kp::core
