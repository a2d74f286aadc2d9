// Atomic access to flags that the host and a device share. They are plain integers instead of
// std::atomic, because kernels use them too.
#pragma once

#include <atomic>
#include <cstdint>

namespace streamgauge {

// Release: pairs with `observe` on a CPU, and with a volatile load and a fence in a kernel.
inline void publish(std::uint32_t& word, std::uint32_t value) noexcept {
  std::atomic_ref{word}.store(value, std::memory_order_release);
}

// Acquire: pairs with `publish` on a CPU, and with a fence and a volatile store in a kernel.
inline std::uint32_t observe(std::uint32_t& word) noexcept {
  return std::atomic_ref{word}.load(std::memory_order_acquire);
}

}  // namespace streamgauge
