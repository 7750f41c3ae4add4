// A table is a kernel that evaluates many expressions. Each thread takes one set of inputs and writes one result for
// each row. The first thread also describes the rows. Python mirrors the two structs.
#pragma once
#include <cuda_fp8.h>

using u64 = unsigned long long;

struct Inputs {
    u64 integers[3];
    double doubles[4];
    float floats[4];
    unsigned short halves[6], bfloats[6];
};

struct Row {
    char text[120], type[32];
    float ulps, absolute;
};

template <class T> struct TypeName;
#define NAME_TYPE(T) template <> struct TypeName<T> { __device__ static const char* get() { return #T; } };
#define NAME_INTEGERS(T) NAME_TYPE(signed T) NAME_TYPE(unsigned T)
NAME_INTEGERS(char) NAME_INTEGERS(short) NAME_INTEGERS(int) NAME_INTEGERS(long) NAME_INTEGERS(long long)
NAME_TYPE(bool) NAME_TYPE(char) NAME_TYPE(float) NAME_TYPE(double) NAME_TYPE(float2)
#define NAME_NARROW(T) NAME_TYPE(T) NAME_TYPE(T##2) NAME_TYPE(T##_raw) NAME_TYPE(T##2_raw)
NAME_NARROW(__half) NAME_NARROW(__nv_bfloat16)

template <class T> __device__ u64 bits_of(T value) {
    static_assert(sizeof value <= sizeof(u64));
    u64 bits = 0;
    memcpy(&bits, &value, sizeof value);
    return bits;
}

struct Table {
    u64* results;
    Row* rows;

    __device__ static void copy(char* to, const char* from, int room) {
        while (*from && room--) *to++ = *from++;
    }
    template <class T>
    __device__ __attribute__((noinline)) void add(const char* text, float ulps, float absolute, T value) {
        if (results) *results++ = bits_of(value);
        if (!rows) return;
        copy(rows->text, text, sizeof rows->text), copy(rows->type, TypeName<T>::get(), sizeof rows->type);
        rows->ulps = ulps, rows++->absolute = absolute;
    }
};

// Launched first with no results, to describe the rows, and then with no rows.
#define TABLE(name, body)                                                                       \
    extern "C" __global__ void name(const Inputs* inputs, u64* results, Row* rows, int width) { \
        const int thread = blockIdx.x * blockDim.x + threadIdx.x;                               \
        Table table{results ? results + thread * width : nullptr, rows};                        \
        body(table, inputs[thread]);                                                            \
    }

// Within so many ULPs, or else within an absolute error. Any NaN equals any other.
#define ABOUT(ulps, absolute, ...) table.add(#__VA_ARGS__, ulps, absolute, (__VA_ARGS__));
#define WITHIN(ulps, ...) ABOUT(ulps, 0, __VA_ARGS__)
#define VALUE(...) WITHIN(0, __VA_ARGS__)
#define BITS(...) WITHIN(-1, __VA_ARGS__)
#define MODES(check, name, ...)                                 \
    check(name##_rn(__VA_ARGS__)) check(name##_rz(__VA_ARGS__)) \
    check(name##_ru(__VA_ARGS__)) check(name##_rd(__VA_ARGS__))

// Zero, of the first argument's type, if an overload gives what the function with the plain name gives.
template <class T, class U> __device__ T differs(T a, U b) { return a != b && (a == a || b == b); }
