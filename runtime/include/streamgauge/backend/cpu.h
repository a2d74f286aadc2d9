#pragma once

#include <streamgauge/options.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

namespace streamgauge {

// Returns the model name of this machine's processor.
std::string cpu_model();

// Returns an id that is unique within the process. Thread-safe.
std::uint64_t next_stream_id() noexcept;

// Returns memory that is aligned like cudaMalloc's, for std::free. Throws Error (out_of_memory).
void* allocate_on_cpu(std::size_t bytes);

// The hooks shared by all back ends that run on the CPU. The template parameter only serves to give
// each back end its own current device.
template <class Hooks>
struct CpuHooks {
  static int current_index() { return current; }
  static void set_current_index(int index) { current = index; }

  static void* allocate(int /*index*/, std::size_t bytes, Memory /*memory*/) {
    return allocate_on_cpu(bytes);
  }
  static void release(int /*index*/, void* pointer, Memory /*memory*/) noexcept {
    std::free(pointer);
  }

 private:
  friend Hooks;
  CpuHooks() = default;

  static inline thread_local int current = 0;
};

}  // namespace streamgauge
