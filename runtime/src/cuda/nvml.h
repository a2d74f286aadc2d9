#pragma once

#include <streamgauge/options.h>

#include <string>

namespace streamgauge::cuda {

// Adds the properties that only NVML knows: the driver version, clocks, throttling, modes and other
// processes. It changes nothing, and omits whatever it cannot read. `in_use` says whether this
// process has a context on the card, in which case NVML counts it too.
void add_nvml_facts(const std::string& pci_bus_id, bool in_use, DeviceInfo& info);

}  // namespace streamgauge::cuda
