#pragma once

#include <streamgauge/device.h>

#include <string>
#include <utility>
#include <vector>

namespace streamgauge::bench {

// Describes everything that can affect a measurement: the device, the CPU, the environment and the
// build. It does not change any setting. The pairs become the context of a result file; see
// docs/reference/result-format.md.
std::vector<std::pair<std::string, std::string>> describe_machine(Device device);

}  // namespace streamgauge::bench
