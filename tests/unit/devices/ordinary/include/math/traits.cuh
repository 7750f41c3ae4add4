#pragma once
#include <string>

#define HOST_DEVICE __host__ __device__ __forceinline__
#define CONCAT(a, b) a##b
#define FOR_EACH_TYPE(X) X(float, f) X(int, i)

template <class T> struct Traits {
    using type = T;
    static constexpr int width = 1;
};

#define WIDEN(T, Vector)                                   \
    template <> struct Traits<T> {                         \
        using type = Vector;                               \
        static constexpr int width = 4;                    \
        static std::string name() { return #T; }           \
    };
WIDEN(float, float4)

inline std::string describe(int code) { return std::to_string(code); }
