// The basic types that the generic handles and all back ends share.
#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

namespace streamgauge {

using Duration = std::chrono::duration<double, std::nano>;

enum class Timing { off, on };

// How Event::synchronize waits: spin for the lowest latency, or sleep to free a core.
enum class Waiting { spin, block };

struct StreamOptions {
  // A smaller number is a higher priority. It is clamped to the device's range.
  int priority = 0;
  // Makes the stream and the default stream wait for each other's earlier work. Needs
  // Capability::blocking_streams.
  bool blocking = false;
};

struct PriorityRange {
  int least = 0;
  int greatest = 0;  // the highest priority, so greatest <= least
};

enum class Memory {
  device,
  host,  // accessible to the host and the device; pinned and mapped on CUDA
};

enum class Capability {
  gates,             // a launch returns while its stream is held, so a Gate can work
  overlap,           // a stream is guaranteed to make progress while another is held
  priorities,        // streams have more than one priority
  blocking_streams,  // StreamOptions::blocking
  settle,            // streamgauge::settle
  timing,            // Timing::on
  memory,            // Buffer, and the allocator
  clock,             // probe::Spin runs on the device itself, and lasts no longer than requested
  marks,             // Log::mark is an ordinary launch, and is not emulated by a host function
};

struct DeviceInfo {
  std::string name;
  bool is_gpu = false;
  // Anything else that affects a measurement, such as the driver version.
  std::vector<std::pair<std::string, std::string>> facts;
};

}  // namespace streamgauge
