#pragma once

#include <streamgauge/backend/interface.h>

#include <string_view>

namespace streamgauge {

// Throws Error (bad_device) for an unknown name.
Backend& find_backend(std::string_view name);

namespace cuda {
// In a build without the CUDA Toolkit, throws Error (unavailable).
Backend& backend();
}  // namespace cuda

}  // namespace streamgauge
