// A stand-in for the cuDNN calls that the LSTM makes. It is needed because the real library cannot
// run on the stand-in for the CUDA runtime. It computes with the CPU reference, so it tests the use
// of handles, streams and memory, but not cuDNN's arithmetic.
#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <vector>

namespace stand_in::cudnn {

// Not thread-safe. Access these only while no other thread is calling cuDNN.
inline std::chrono::microseconds time_to_set_stream{0};  // Host time.
inline std::chrono::microseconds time_to_run{0};         // Minimum device time.
inline std::vector<cudaStream_t>* streams_set = nullptr;
inline std::vector<cudaStream_t>* streams_run = nullptr;

}  // namespace stand_in::cudnn
