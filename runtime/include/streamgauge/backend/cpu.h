#pragma once

#include <streamgauge/options.h>

#include <cstddef>
#include <cstdint>
#include <new>
#include <string>

namespace streamgauge {

// The model name of this machine's processor.
std::string cpu_model();

// Unique within the process.
std::uint64_t next_stream_id() noexcept;

// The hooks that are the same for every back end whose device is the CPU. `Hooks` only gives each
// of them its own current device.
template <class Hooks>
struct CpuHooks {
  static int current_index() { return current; }
  static void set_current_index(int index) { current = index; }

  static void* allocate(int /*index*/, std::size_t bytes, Memory /*memory*/) {
    return ::operator new(bytes, alignment);
  }
  static void release(int /*index*/, void* pointer, Memory /*memory*/) noexcept {
    ::operator delete(pointer, alignment);
  }

 private:
  friend Hooks;
  CpuHooks() = default;

  static constexpr std::align_val_t alignment{256};  // as cudaMalloc gives
  static inline thread_local int current = 0;
};

}  // namespace streamgauge
