// Lets a GPU back end supply the background load for overlap/priority/*.
#pragma once

#include <chrono>
#include <functional>
#include <string_view>

#include "harness/case.h"

namespace streamgauge::bench {

// Launches a task of this length that occupies the whole GPU.
using FillGpu = std::function<void(const Stream&, std::chrono::nanoseconds)>;

// Returns true, so that it can initialise a static.
bool add_gpu_load(std::string_view backend, FillGpu launch);

}  // namespace streamgauge::bench
