// Probe work is a small set of operations that every device supports, so that cases and rules need
// no code for a specific back end. Each is a plain struct that is also a CUDA kernel's argument.
#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>

namespace streamgauge::probe {

// Does nothing. Throughout streamgauge, "a launch" means a launch of this.
struct Empty {};

// Keeps the device busy for this long, as measured by the device's own clock.
struct Spin {
  std::int64_t nanoseconds;
};

struct Fill {
  void* destination;
  std::uint8_t value;
  std::size_t bytes;
};

// The source and the destination must both be in a Buffer, and at least one must be Memory::device.
// Otherwise CUDA may block the host.
struct Copy {
  void* destination;
  const void* source;
  std::size_t bytes;
};

// The flags that a Gate shares with its Hold. They are stored in Memory::host.
struct alignas(64) GateState {
  std::uint32_t open;  // the only flag that the host sets
  std::uint32_t entered;
  std::uint32_t timed_out;
  std::uint32_t left;  // set by the device as its last access
};

// Keeps its stream busy until the host opens it or the deadline passes. Launch it through Gate.
struct Hold {
  GateState* state;
  std::int64_t deadline_ns;
};

// The storage of a Log, in Memory::host. An entry holds its value plus one, so that zero means "not
// written yet".
struct LogState {
  static constexpr std::uint32_t capacity = 1023;
  std::uint32_t size;
  std::uint32_t entries[capacity];  // NOLINT(*-avoid-c-arrays): device code cannot use std::array
};

// Appends a value to a log. Launch it through Log.
struct Mark {
  LogState* log;
  std::uint32_t value;
};

using Work = std::variant<Empty, Spin, Fill, Copy, Hold, Mark>;

// These run the work on the calling thread and block until it is done. CPU back ends use them.
inline void run(Empty /*work*/) {}
void run(const Spin& work);
void run(const Fill& work);
void run(const Copy& work);
void run(const Hold& work);
void run(const Mark& work);

}  // namespace streamgauge::probe
