#pragma once

#include <streamgauge/device.h>

#include <string>
#include <utility>
#include <vector>

namespace streamgauge::bench {

// Whatever changes the answer: the device, the CPU, the environment and the build. It is read and
// never set. These are the keys of a result file's context; see docs/reference/result-format.md.
std::vector<std::pair<std::string, std::string>> describe_machine(Device device);

}  // namespace streamgauge::bench
