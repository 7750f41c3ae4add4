// What modules.cpp loads and launches.cpp runs.
#pragma once

#include "../images/images.h"
#include "api.h"

namespace kp::driver {

using KernelHandle = struct KernelTag*;
using ModuleHandle = struct ModuleTag*;

// Null if its module was unloaded.
images::Kernel* find_kernel(KernelHandle handle);
ModuleHandle module_of(KernelHandle handle);

}  // namespace kp::driver
