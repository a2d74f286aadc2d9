#include <stdexcept>

#include "saxpy_kernel.h"

__global__ void saxpy_kernel(float a, const float* x, float* y, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) y[i] += a * x[i];
}

void launch_saxpy_kernel(void* stream, float a, const float* x, float* y, std::size_t count) {
  if (count == 0) return;
  constexpr unsigned threads = 256;
  const auto blocks = static_cast<unsigned>((count + threads - 1) / threads);
  saxpy_kernel<<<blocks, threads, 0, static_cast<cudaStream_t>(stream)>>>(a, x, y, count);
  const cudaError_t status = cudaGetLastError();
  if (status != cudaSuccess) throw std::runtime_error{cudaGetErrorString(status)};
}
