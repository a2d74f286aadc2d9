#pragma once

#include <streamgauge/options.h>

#include <string>

namespace streamgauge::cuda {

// Adds what only the driver's management library knows: its version, clocks, throttling, modes and
// other processes. It only reads, and leaves out whatever it cannot learn. `in_use` says whether
// this process has a context on the card, and so is among those that NVML counts.
void add_nvml_facts(const std::string& pci_bus_id, bool in_use, DeviceInfo& info);

}  // namespace streamgauge::cuda
