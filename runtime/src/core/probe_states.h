// The host memory behind gates and logs. It is pooled and never freed, for two reasons: CUDA may
// synchronize the device to allocate or free it, which would deadlock behind a gate; and a device
// may still write to it after its owner, whose destructor must not wait, has gone.
#pragma once

#include <streamgauge/device.h>
#include <streamgauge/probe.h>

#include <cstdint>

namespace streamgauge::mailboxes {

// These return zeroed states. A device's first call also runs each kind of probe work once there:
// CUDA loads a kernel on its first launch, and may synchronize to do so.
probe::GateState* take_gate(Device device);
probe::LogState* take_log(Device device);

// Lets a gate's stream go on. Opening it again does nothing.
void open(Device device, probe::GateState& gate) noexcept;

// A state is used again only after the work that was launched on it has run.
void give_back(Device device, probe::GateState* state, std::uint32_t launches) noexcept;
void give_back(Device device, probe::LogState* state, std::uint32_t launches) noexcept;

}  // namespace streamgauge::mailboxes
