// What modules.cpp loads and launches.cpp runs.
#pragma once

#include "../images/images.h"
#include "api.h"

namespace kp::driver {

using KernelHandle = struct KernelTag*;

// Null if its module was unloaded.
images::Kernel* find_kernel(KernelHandle handle);

}  // namespace kp::driver
