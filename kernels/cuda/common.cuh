// Types and index arithmetic that every operator uses.
#pragma once

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;

// The bits of a complex128.
struct alignas(16) u128 {
  u64 low, high;
};

constexpr int kMaxThreads = 256;

// Comes before a kernel's first use of memory. From sm_90 a launch may start while the kernel before it
// drains. No input may be `__restrict__` or read by `__ldg`: the compiler may move such a load above the
// wait.
__device__ __forceinline__ void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" : : : "memory");
#elif !defined(__CUDA_ARCH__)
  cudaGridDependencySynchronize();  // The host fails a launch that never comes here.
#endif
}

// Lets the next kernel start, and run as far as its own wait.
__device__ __forceinline__ void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// A GPU ignores a wrong address, and only gets slower. The host reads it, so that one outside an input shows.
__device__ __forceinline__ void prefetch(const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#else
  *static_cast<const volatile u8*>(address);
#endif
}

// Makes the compiler keep a pointer into global memory in registers, where it would work it out again in a
// loop.
template <class T>
__device__ __forceinline__ T* kept(T* pointer) {
#ifdef __CUDA_ARCH__
  size_t address = __cvta_generic_to_global(pointer);
  asm("" : "+l"(address));
  pointer = static_cast<T*>(__cvta_global_to_generic(address));
#endif
  return pointer;
}

// The tiles of the calling block, for a range-based `for`. A grid may have fewer blocks than there are tiles.
template <class Index>
struct OwnTiles {
  Index count, tile = blockIdx.x;

  __device__ __forceinline__ OwnTiles begin() const { return *this; }
  __device__ __forceinline__ Index end() const { return count; }
  __device__ __forceinline__ bool operator!=(Index end) const { return tile < end; }
  __device__ __forceinline__ Index operator*() const { return tile; }
  __device__ __forceinline__ void operator++() { tile += gridDim.x; }
};

template <class Index>
__device__ __forceinline__ OwnTiles<Index> own_tiles(Index count) {
  return {count};
}

template <class T>
__device__ __forceinline__ T clamp(T value, T low, T high) {
  return min(max(value, low), high);
}

__device__ __forceinline__ u32 to_unsigned(i32 number) { return number; }
__device__ __forceinline__ u64 to_unsigned(i64 number) { return number; }

__device__ __forceinline__ u32 multiply_high(i32 a, i32 b) { return __umulhi(a, b); }
__device__ __forceinline__ u64 multiply_high(i64 a, i64 b) { return __umul64hi(a, b); }

// A GPU has no integer divider, so the launcher turns each divisor into a multiplier and a shift.
// Dividends must not be negative.
template <class Index>
struct Divisor {
  Index value, multiplier, shift;

  __device__ __forceinline__ Index quotient(Index n) const {
    return (multiply_high(n, multiplier) + n) >> shift;
  }

  __device__ __forceinline__ Index remainder(Index n) const { return n - quotient(n) * value; }

  // Takes the lowest digit off a mixed-radix number.
  __device__ __forceinline__ Index pop_digit(Index& n) const {
    const Index digit = remainder(n);
    n = quotient(n);
    return digit;
  }
};

// Up to two elements that the caller gave on the host.
struct Literal {
  u8 bytes[32];
};

// An element of a small input. One on the device is read at every launch, so a replayed graph sees changes.
template <class T>
__device__ __forceinline__ T small_input(const T* on_device, const Literal& on_host, int index) {
  if (on_device) return on_device[index];
  T element;
  memcpy(&element, on_host.bytes + index * sizeof(T), sizeof(T));
  return element;
}
