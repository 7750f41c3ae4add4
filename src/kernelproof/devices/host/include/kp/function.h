// A kernel, as the core launches it.
#pragma once

#include "abi.h"

namespace kp {

struct Function {
    const char* signature;  // As __PRETTY_FUNCTION__ gives it, or a plain name.
    unsigned max_threads;
    int max_dynamic_shared = -1;  // Until the program asks for an amount.
    bool takes_structs = false;   // Their unset members may hold any bytes.
    Entry entry = {};
    const char* source_folder = nullptr;  // Where a copy of its source is kept, if it came as text.
};

}  // namespace kp
