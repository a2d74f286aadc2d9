#pragma once

#include <streamgauge/streamgauge.h>

#include <cstddef>
#include <optional>
#include <string>

// The arguments of y = a * x + y.
struct Saxpy {
  float a;
  const float* x;
  float* y;
  std::size_t count;
};

// Queues one half of the work on each stream. It starts after the earlier work on `stream`, and
// later work on `stream` waits for all of it. Does not block.
void saxpy(const streamgauge::Stream& stream, const streamgauge::Stream& side, const Saxpy& work);

// Whether the CUDA kernel runs on this device. Otherwise the CPU twin runs, and needs Memory::host.
bool uses_kernel(streamgauge::Device device);

// The time of the CPU twin must not be reported as that of a GPU.
inline std::optional<std::string> lacks_kernel(streamgauge::Device device) {
  if (uses_kernel(device) || !device.info().is_gpu) return std::nullopt;
  return "the program has no kernel for this GPU";
}
