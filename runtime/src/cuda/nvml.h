#pragma once

#include <streamgauge/options.h>

#include <string>

namespace streamgauge::cuda {

// Adds what only the driver's management library knows: its version, clocks, throttling, MIG and
// other processes. It only reads, and leaves out whatever it cannot learn.
void add_nvml_facts(const std::string& pci_bus_id, DeviceInfo& info);

}  // namespace streamgauge::cuda
