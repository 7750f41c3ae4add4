extern "C" __global__ void copy_bytes(unsigned char* out, const unsigned char* data, long long count) {
    for (long long byte = blockIdx.x * 1LL * blockDim.x + threadIdx.x; byte < count; byte += gridDim.x * blockDim.x) {
        out[byte] = data[byte];
    }
}
