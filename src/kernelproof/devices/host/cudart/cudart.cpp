// One translation unit, so that the standard library is parsed once.
#include "device.cpp"
#include "kernels.cpp"
#include "memory.cpp"
#include "process.cpp"
#include "streams.cpp"
