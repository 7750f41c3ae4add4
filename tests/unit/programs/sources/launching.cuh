#pragma once

template <class Function> __global__ void for_each(int count, Function function) {
    for (int index = blockIdx.x * blockDim.x + threadIdx.x; index < count; index += gridDim.x * blockDim.x)
        function(index);
}

template <class Function> void parallel(int count, Function function) { for_each<<<2, 4>>>(count, function); }

#define LAUNCH(kernel, ...) \
    kernel<<<1,             \
             1>>>(__VA_ARGS__)
#define DEFINE_SETTER(type) \
    __global__ void set_##type(type* out, type value) { *out = value; }
