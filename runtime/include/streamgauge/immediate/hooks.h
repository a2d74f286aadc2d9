#pragma once

#include <streamgauge/backend/cpu.h>
#include <streamgauge/immediate/event.h>
#include <streamgauge/immediate/stream.h>
#include <streamgauge/options.h>

#include <optional>
#include <string>
#include <string_view>

namespace streamgauge::immediate {

// A back end for devices without asynchronous execution.
struct Hooks : CpuHooks<Hooks> {
  using Stream = immediate::Stream;
  using Event = immediate::Event;

  static constexpr std::string_view name = "immediate";
  static constexpr int gate_depth = 0;

  static constexpr int device_count() { return 1; }
  static DeviceInfo info(int /*index*/) { return {cpu_model(), false, {}}; }
  static constexpr PriorityRange priority_range(int /*index*/) { return {}; }
  static std::optional<std::string> lacks(int /*index*/, Capability capability) {
    switch (capability) {
      case Capability::gates:
      case Capability::overlap:
      case Capability::priorities:
      case Capability::blocking_streams:
      case Capability::settle: return "work runs in the caller, so none is ever pending";
      default: return std::nullopt;
    }
  }

  static void synchronize(int index);
};

}  // namespace streamgauge::immediate
