// Lets a GPU's back end take part in overlap/priority/*.
#pragma once

#include <functional>
#include <string_view>

#include "cases/parameter.h"
#include "harness/case.h"

namespace streamgauge::bench {

// Launches a task of this length that leaves no room on the GPU for any other.
using FillGpu = std::function<void(const Stream&, Length)>;

// Returns true, so that it can initialise a static.
bool add_gpu_load(std::string_view backend, FillGpu launch);

}  // namespace streamgauge::bench
