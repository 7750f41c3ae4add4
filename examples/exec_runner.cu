// An `exec:` target in CUDA, for ConstantOfShape. It builds with nvcc too.
//
//   kernelproof cxx examples/exec_runner.cu -o runner
//   kernelproof check --target exec:./runner --op ConstantOfShape

#include "exec_runner.cpp"  // The protocol, and main.

template <class T>
__global__ void fill(T* output, T value, int64_t count) {
  const int64_t index = blockIdx.x * int64_t(blockDim.x) + threadIdx.x;
  if (index < count) output[index] = value;
}

void check(cudaError_t error) { require(error == cudaSuccess, std::string("error ") + cudaGetErrorString(error)); }

template <class T>
std::string filled(const std::string& element, int64_t count) {
  T value, *output;
  std::memcpy(&value, element.data(), sizeof value);
  check(cudaMalloc(&output, count * sizeof(T)));
  fill<<<(count + 255) / 256, 256>>>(output, value, count);
  check(cudaGetLastError());
  std::string bytes(count * sizeof(T), '\0');
  check(cudaMemcpy(bytes.data(), output, bytes.size(), cudaMemcpyDeviceToHost));
  check(cudaFree(output));
  return bytes;
}

std::string repeated(const std::string& element, int64_t count) {
  if (count == 0) return "";  // A grid cannot be empty.
  switch (element.size()) {
    case 1: return filled<uint8_t>(element, count);
    case 2: return filled<uint16_t>(element, count);
    case 4: return filled<uint32_t>(element, count);
    default: return filled<uint64_t>(element, count);
  }
}
