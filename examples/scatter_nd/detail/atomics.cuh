// An atomic update with any function, for elements of 2, 4 or 8 bytes.
#pragma once

#include <cstring>
#include <type_traits>

template <class T>
using WordFor = std::conditional_t<sizeof(T) == 2, unsigned short,
                                   std::conditional_t<sizeof(T) == 4, unsigned int, unsigned long long>>;

template <class To, class From>
__device__ To same_bits(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

// Bits are compared, and not values, since a NaN never equals itself.
template <class T, class Update>
__device__ void atomic_update(T* element, Update update) {
    using Word = WordFor<T>;
    Word assumed, found = 0;  // A wrong first guess costs one round, as a load would.
    do {
        assumed = found;
        found = atomicCAS(reinterpret_cast<Word*>(element), assumed, same_bits<Word>(update(same_bits<T>(assumed))));
    } while (found != assumed);
}
