#pragma once

#include <cstddef>

// Launches y = a * x + y on a cudaStream_t. Throws std::runtime_error if the launch fails.
void launch_saxpy_kernel(void* stream, float a, const float* x, float* y, std::size_t count);
