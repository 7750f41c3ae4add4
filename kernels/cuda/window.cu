// Hann, Hamming and Blackman windows.
//
// With x running from -1 to 1 over the window and h = cos(pi x / 2)^2, which is the Hann window, each of
// them is a quadratic in h. So an element costs one short polynomial and no range reduction.
#include "numbers.cuh"
#include "vectors.cuh"

template <class Real>
struct WindowShape {
  Real scale;  // 1 / period, rounded so that the ends reach x = 1.
  Real constant, linear, quadratic;
};

// cos(pi x / 2) / (1 - x^2) as a Chebyshev fit in z = x^2, held to exactly 1 at the centre.
__device__ __forceinline__ f32 cosine_factor(f32 z) {
  f32 sum = 2.3824918e-05f;
  sum = fmaf(sum, z, -0.00089395605f);
  sum = fmaf(sum, z, 0.019968845f);
  sum = fmaf(sum, z, -0.23370054f);
  return fmaf(sum, z, 1.0f);
}

__device__ __forceinline__ f64 cosine_factor(f64 z) {
  f64 sum = 5.125149352955355e-13;
  sum = fma(sum, z, -6.511175535775044e-11);
  sum = fma(sum, z, 6.321451017702252e-09);
  sum = fma(sum, z, -4.647659997675342e-07);
  sum = fma(sum, z, 2.473727636245397e-05);
  sum = fma(sum, z, -0.0008945229984744999);
  sum = fma(sum, z, 0.019968957764878174);
  sum = fma(sum, z, -0.23370055013616983);
  return fma(sum, z, 1.0);
}

// In float32, the limit comes free with the multiplication before it.
__device__ __forceinline__ f32 at_most_one(f32 x) { return __saturatef(x); }
__device__ __forceinline__ f64 at_most_one(f64 x) { return fmin(x, 1.0); }

// `distance` is 2n - period. As an exact integer it makes the two halves mirror images, bit for bit.
template <class Real, class Index>
__device__ __forceinline__ Real window_at(Index distance, const WindowShape<Real>& shape) {
  const Real x = at_most_one(fabs(Real(distance)) * shape.scale);
  const Real z = x * x;
  const Real factor = cosine_factor(z);
  const Real cosine = fma(-z, factor, factor);
  const Real hann = cosine * cosine;
  return fma(fma(shape.quadratic, hann, shape.linear), hann, shape.constant);
}

template <class T, class Real, class Index, int kVectors>
__global__ void __launch_bounds__(kMaxThreads)
    window(T* out, Index tiles, Index size, Index period, WindowShape<Real> shape) {
  wait_for_earlier_kernels();
  for (const Index tile : own_tiles(tiles)) {
#pragma unroll
    for (int step = 0; step < kVectors; ++step) {
      const Index first = vector_start<kVectors>(out, tile, step);
      Vector<T> vector;
#pragma unroll
      for (int lane = 0; lane < kLanes<T>; ++lane) {
        convert(window_at(2 * (first + lane) - period, shape), vector.lane[lane]);
      }
      store_clipped(out, size, first, pack(vector));
    }
  }
}
