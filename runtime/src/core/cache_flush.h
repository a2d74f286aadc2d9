#pragma once

#include <streamgauge/buffer.h>
#include <streamgauge/stream.h>

#include <memory>
#include <optional>
#include <vector>

namespace streamgauge {

// Evicts a device's caches by passing over a buffer that is twice as large as the largest of them.
// Creating or destroying one may synchronize the device.
class CacheFlush {
 public:
  explicit CacheFlush(Stream stream);
  ~CacheFlush();
  CacheFlush(const CacheFlush&) = delete;
  CacheFlush& operator=(const CacheFlush&) = delete;

  // Queues one flush on the stream.
  void queue() const;

 private:
  Stream stream_;
  std::optional<Buffer> on_gpu_;
  std::shared_ptr<const std::vector<char>> on_cpu_;
};

}  // namespace streamgauge
