// One block for each row of the inputs.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define ROW(width) const int i = blockIdx.x; out += i * width

extern "C" __global__ void plain_casts(long long* out, const float* x) {
    ROW(4);
    const double wide = x[i];
    out[0] = (int)x[i], out[1] = (long long)x[i];
    out[2] = (int)(wide * x[i] / fabs(wide)), out[3] = (long long)(wide * x[i] / fabs(wide));
}

// The compiler converts straight from memory here, in each of its addressing modes.
extern "C" __global__ void casts_from_memory(int* out, const float* x, long long index, long long bytes) {
    out[0] = x[index];
    out[1] = *reinterpret_cast<const float*>(reinterpret_cast<const char*>(x) + bytes);
    out[2] = x[3];
}

extern "C" __global__ void rounding_casts(long long* out, const float* x) {
    ROW(5);
    out[0] = __float2int_rn(x[i]), out[1] = __float2int_rz(x[i]), out[2] = __float2int_rd(x[i]);
    out[3] = __float2int_ru(x[i]), out[4] = __float2uint_rn(x[i]);
}

extern "C" __global__ void narrow(unsigned short* out, const float* x) {
    ROW(6);
    out[0] = __half_as_ushort(__float2half_rn(x[i]));
    out[1] = __bfloat16_as_ushort(__float2bfloat16_rn(x[i]));
    out[2] = __half_as_ushort(__float2half_rd(x[i]));
    out[3] = __half_as_ushort(__float2half_ru(x[i]));
    out[4] = __half_as_ushort(__float2half_rz(x[i]));
    out[5] = __half_as_ushort(__high2half(__floats2half2_rn(0.0f, x[i])));
}

extern "C" __global__ void widen(float* out, const unsigned short* bits) {
    ROW(2);
    out[0] = __half2float(__ushort_as_half(bits[i]));
    out[1] = __bfloat1622float2(__bfloat162bfloat162(__ushort_as_bfloat16(bits[i]))).y;
}

extern "C" __global__ void half_arithmetic(__half* out, const __half* a, const __half* b) {
    ROW(5);
    __half sum = a[i];
    sum += b[i];
    out[0] = sum, out[1] = __hmul(a[i], b[i]), out[2] = a[i] < b[i] ? a[i] : b[i];
    out[3] = __low2half(__hsub2(__half2half2(a[i]), __half2half2(b[i]))), out[4] = (__half)(float)-a[i];
}

extern "C" __global__ void bits(unsigned* out, const unsigned* a, const unsigned* b, const unsigned* c) {
    ROW(9);
    out[0] = __umulhi(a[i], b[i]), out[1] = __byte_perm(a[i], b[i], c[i] & 0x7777);
    out[2] = __funnelshift_l(a[i], b[i], c[i]), out[3] = __funnelshift_r(a[i], b[i], c[i]);
    out[4] = __popc(a[i]), out[5] = __clz(a[i]), out[6] = __ffs(a[i]), out[7] = __brev(a[i]);
    out[8] = __umul64hi((unsigned long long)a[i] << 32, (unsigned long long)b[i] << 16);
}

extern "C" __global__ void half_turns(double* out, const double* x) {
    ROW(4);
    sincospi(x[i], out, out + 1);
    out[2] = sinpif(x[i]), out[3] = cospif(x[i]);
}

extern "C" __global__ void floats(float* out, const float* a, const float* b) {
    ROW(6);
    out[0] = fminf(a[i], b[i]), out[1] = max(a[i], b[i]), out[2] = __saturatef(a[i]);
    out[3] = __fadd_rd(a[i], b[i]), out[4] = __fadd_ru(a[i], b[i]), out[5] = __fmaf_rn(a[i], a[i], -b[i]);
}

extern "C" __global__ void alignments(int* out) {
    const int all[] = {alignof(char4), alignof(short2), alignof(ushort4), alignof(float2), alignof(float3),
                       alignof(uint4), alignof(double2), alignof(__half2), sizeof(int3)};
    for (int i = 0; i < 9; ++i) out[i] = all[i];
}

extern "C" __global__ void atomics(int* out) {
    const int id = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(out, id), atomicMax(out + 1, id), atomicOr(out + 2, 1 << id % 8);
    if (atomicCAS(out + 3, 0, 7) == 0) atomicAdd(out + 4, 1);
}

extern "C" __global__ void positions(unsigned* out) {
    const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const unsigned id = block * blockDim.x * blockDim.y * blockDim.z + thread;
    __stcs(out + id, __ldg(out + id) + id + 1);
}

struct Mixed {
    char small;
    double large;
    int list[3];
};

extern "C" __global__ void by_value(
    double* __restrict__ out, signed char tiny, const __grid_constant__ Mixed mixed, float last) {
    out[0] = tiny, out[1] = mixed.small, out[2] = mixed.large, out[3] = mixed.list[2], out[4] = last;
}
