// One translation unit, so that the standard library is parsed once.
#include "module.cpp"
#include "nvrtc.cpp"
#include "store.cpp"
