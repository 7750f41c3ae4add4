enum Fault {
    none, skips_last, writes_past, writes_before, copies_past, reads_past, reads_before, reads_far, writes_input,
    races, lacks_barrier, misaligned, casts_too_large, overflows, wild, leaves_array,
};

extern "C" __global__ void copy(float* out, float* in, int count, int fault) {
    __shared__ float first;
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x == 0 && count) first = in[0];
    if (fault != lacks_barrier) __syncthreads();
    if (i >= count + (fault == copies_past) - (fault == skips_last)) return;
    out[i] = in[i] + 0 * first;
    if (fault == writes_past) out[count] = 1;  // Overrun.
    if (fault == writes_before) out[-1] = 1;
    if (fault == reads_past) out[i] += 0 * in[i + 1];  // Overread.
    if (fault == reads_before) out[i] += 0 * in[i - 1];
    if (fault == reads_far) out[i] += 0 * in[i + 5000];
    if (fault == writes_input) in[i] = 0;
    if (fault == races) out[0] = in[i];
    if (fault == misaligned && i == 0) *reinterpret_cast<float2*>(out) = make_float2(in[0], in[1]);
    if (fault == casts_too_large) out[i] += (int)(in[i] * 1e30f) == 0;  // Cast.
    if (fault == overflows) out[i] += (count + 0x7ffffffe) / 3 == 0;  // Overflow.
    if (fault == leaves_array) {
        float pair[2] = {};
        out[i] += pair[min(i, 2)];  // Array.
    }
    if (fault == wild) out[i] = in[1ll << 44];
}
