#include "cache_flush.h"

#include <streamgauge/error.h>

#include <algorithm>
#include <cstddef>
#include <fstream>
#include <string>
#include <utility>

namespace streamgauge {
namespace {

// For a device that does not report the size of its cache.
constexpr std::size_t assumed_cache_bytes = std::size_t{128} << 20U;
constexpr std::size_t cache_line = 64;

// sysconf is not used, because on AMD it returns the sum of caches that no single core can reach.
std::size_t largest_cpu_cache() {
  const std::string folder = "/sys/devices/system/cpu/cpu0/cache/index";
  std::size_t largest = 0;
  std::size_t kibibytes = 0;
  for (int i = 0; std::ifstream{folder + std::to_string(i) + "/size"} >> kibibytes; ++i) {
    largest = std::max(largest, kibibytes * 1024);
  }
  return largest > 0 ? largest : assumed_cache_bytes;
}

}  // namespace

CacheFlush::CacheFlush(Stream stream) : stream_{std::move(stream)} {
  const Device device = stream_.device();
  const auto reported = device.backend().cache_bytes(device.index());
  if (reported || device.info().is_gpu) {
    device.require(Capability::memory);
    on_gpu_.emplace(device, 2 * reported.value_or(assumed_cache_bytes));
  } else {
    // Pages that were never written all map to the same physical page.
    on_cpu_ = std::make_shared<const std::vector<char>>(2 * largest_cpu_cache(), 1);
  }
}

CacheFlush::~CacheFlush() {
  try {
    if (on_gpu_) stream_.synchronize();  // After an exception, a flush may still be pending.
  } catch (const Error&) {               // NOLINT(bugprone-empty-catch)
    // Another exception is already propagating.
  }
}

void CacheFlush::queue() const {
  if (on_gpu_) return stream_.launch(probe::Fill{on_gpu_->data(), 0, on_gpu_->size()});
  // A CPU reads the buffer instead, because a large memset bypasses the caches.
  stream_.enqueue([buffer = on_cpu_] {
    const volatile char* const bytes = buffer->data();
    for (std::size_t i = 0; i < buffer->size(); i += cache_line) static_cast<void>(bytes[i]);
  });
}

}  // namespace streamgauge
