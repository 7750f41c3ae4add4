// LeakyRelu: y = x where x is not negative, and alpha * x elsewhere. One thread for each element.

template <class T>
__global__ void leaky_relu(const T* x, T* y, long long n, float alpha) {
    const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[i] < 0 ? alpha * x[i] : x[i];
}
