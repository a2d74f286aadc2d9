#pragma once

#include <streamgauge/backend/cpu.h>
#include <streamgauge/host/event.h>
#include <streamgauge/host/stream.h>
#include <streamgauge/options.h>

#include <optional>
#include <string>
#include <string_view>

namespace streamgauge::host {

// Implements CUDA's semantics on CPU threads. It has two devices, so that the rules about two
// devices can run.
struct Hooks : CpuHooks<Hooks> {
  using Stream = host::Stream;
  using Event = host::Event;

  static constexpr std::string_view name = "host";
  static constexpr int gate_depth = 3072;  // this many tasks fit in the cache
  static constexpr bool streams_are_threads = true;
  static constexpr bool has_unbounded_queues = true;

  static constexpr int device_count() { return 2; }
  static DeviceInfo info(int index);
  // Streams can only lower their priority, because raising a thread's priority needs privileges.
  static constexpr PriorityRange priority_range(int /*index*/) { return {5, 0}; }
  static std::optional<std::string> lacks(int index, Capability capability);

  static void synchronize(int index);
  static void settle();
};

}  // namespace streamgauge::host
