// CUDA's C++ library, as far as it is the standard one under another name.
#pragma once

#include <limits>

namespace cuda::std {
using namespace ::std;

template <class T> struct numeric_limits : ::std::numeric_limits<T> {
    static_assert(::std::numeric_limits<T>::is_specialized, "only CUDA's own library knows this type's limits");
};
}  // namespace cuda::std
