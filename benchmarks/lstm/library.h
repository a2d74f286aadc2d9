// An LSTM library that behaves like cuDNN. It has no notion of a current stream, and queues its
// work on the stream that was last set on its handle.
#pragma once

#include <streamgauge/device.h>
#include <streamgauge/stream.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "lstm/model.h"

namespace streamgauge::lstm {

// The weights come from arbitrary_weights. Each thread has one handle per device, which all Library
// objects share and which initially uses the default stream. The device must be current during
// every call.
class Library {
 public:
  virtual ~Library() = default;

  virtual void set_stream(const Stream& stream) = 0;
  virtual std::size_t workspace_bytes() const = 0;
  // Does not block. This object and all three buffers must stay alive until the work is complete.
  virtual void forward(const std::byte* x, std::byte* y, std::byte* workspace) = 0;
};

// Returns the reason why the device has no library, or nothing if it has one.
std::optional<std::string> lacks_library(Device device);
// Throws Error (unsupported) if the device has no library.
std::unique_ptr<Library> make_library(Device device, const Shape& shape);

// The implementations behind lacks_library and make_library.
std::unique_ptr<Library> make_host_library(Device device, const Shape& shape);
std::unique_ptr<Library> make_cudnn_library(Device device, const Shape& shape);
std::optional<std::string> lacks_cudnn();

}  // namespace streamgauge::lstm
