#pragma once

#include <streamgauge/backend/interface.h>
#include <streamgauge/device.h>
#include <streamgauge/options.h>

#include <cstddef>

namespace streamgauge {

// Uninitialized memory for probe work. It must outlive the work that uses it. On CUDA, creating or
// destroying a buffer may synchronize the device, so do neither while a gate is closed. If there is
// no memory, the constructor throws Error.
class Buffer {
 public:
  Buffer(Device device, std::size_t bytes, Memory memory = Memory::device)
      : device_{device},
        memory_{memory},
        size_{bytes},
        data_{device.backend().allocate(device.index(), bytes, memory)} {}
  ~Buffer() { device_.backend().release(device_.index(), data_, memory_); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  // The host may read and write these bytes only if the buffer is Memory::host.
  std::byte* data() const noexcept { return static_cast<std::byte*>(data_); }
  std::size_t size() const noexcept { return size_; }

 private:
  Device device_;
  Memory memory_;
  std::size_t size_;
  void* data_;
};

}  // namespace streamgauge
