#pragma once

#include <string>

#include "harness/catalogue.h"

namespace streamgauge::bench {

// A value for CaseSpec::configure. The case then runs only in a process whose number of CUDA
// hardware queues equals its axis "connections".
inline void set_max_connections(CaseSpec& spec) {
  spec.environment["CUDA_DEVICE_MAX_CONNECTIONS"] = std::to_string(spec.axis<int>("connections"));
}

}  // namespace streamgauge::bench
