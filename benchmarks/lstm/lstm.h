#pragma once

#include <streamgauge/buffer.h>
#include <streamgauge/event.h>

#include <memory>
#include <mutex>

#include "lstm/library.h"

namespace streamgauge::lstm {

// A deliberate bug for the audit to find.
enum class Fault {
  none,
  handle_not_set,          // The handle stays on the default stream, as PyTorch's RNN once did.
  forks_without_waiting,   // A side stream does not wait for the current stream.
  synchronizes,            // The call waits for its own work.
  never_joins,             // The current stream does not wait for a side stream.
  detours_through_default  // The work is correctly forked and joined, but uses the default stream.
};

// An LSTM layer as a framework would wrap it, which runs on the current stream. Thread-safe. Calls
// on different streams are serialised, because they share one workspace.
class Lstm {
 public:
  Lstm(Device device, const Shape& shape, Fault fault = Fault::none);

  // Does not block. This object and both buffers must stay alive until the work is complete.
  void forward(const Buffer& x, const Buffer& y);

 private:
  Fault fault_;
  std::unique_ptr<Library> library_;
  Stream side_;  // Only the faults use this stream.
  std::mutex mutex_;
  Buffer workspace_;
  Event workspace_free_;
};

}  // namespace streamgauge::lstm
