// The host memory of gates and logs. It is pooled and never freed, for two reasons. CUDA may
// synchronize the device to allocate or free it, which would deadlock behind a gate. And the device
// may still write to it after the Gate or Log is destroyed, because their destructors do not wait.
#pragma once

#include <streamgauge/device.h>
#include <streamgauge/probe.h>

#include <cstdint>

namespace streamgauge::probe_states {

// These return zeroed states. The first call for a device also runs each kind of probe work once,
// because CUDA loads a kernel on its first launch and may synchronize to do so.
probe::GateState* take_gate(Device device);
probe::LogState* take_log(Device device);

// Lets the gate's stream continue. Opening a gate again does nothing.
void open(Device device, probe::GateState& gate) noexcept;

// Returns a state to the pool. It is reused only after the work launched on it has run.
void give_back(Device device, probe::GateState* state, std::uint32_t launches) noexcept;
void give_back(Device device, probe::LogState* state, std::uint32_t launches) noexcept;

}  // namespace streamgauge::probe_states
