#pragma once

#include <streamgauge/cuda/event.h>
#include <streamgauge/cuda/stream.h>
#include <streamgauge/options.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace streamgauge::cuda {

struct Hooks {
  using Stream = cuda::Stream;
  using Event = cuda::Event;

  static constexpr std::string_view name = "cuda";
  static constexpr int gate_depth = 192;  // far below the depth at which launches block
  static constexpr bool has_cuda_streams = true;

  static int device_count();
  static int current_index();
  static void set_current_index(int index);

  static DeviceInfo info(int index);
  static PriorityRange priority_range(int index);
  static std::optional<std::string> lacks(int index, Capability capability);
  // Whether the GPU drives a display. If so, a kernel that runs for seconds destroys the context.
  static bool has_watchdog(int index);
  static std::optional<std::string> gate_limit(int index);
  static std::size_t cache_bytes(int index);

  static void synchronize(int index);

  static Stream borrow_stream(int index, void* handle) {
    return Stream::borrow(index, static_cast<cudaStream_t>(handle));
  }
  static int relax_capture_mode();
  static void restore_capture_mode(int mode) noexcept;

  static void* allocate(int index, std::size_t bytes, Memory memory);
  static void release(int index, void* pointer, Memory memory) noexcept;
};

}  // namespace streamgauge::cuda
