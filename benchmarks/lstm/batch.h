#pragma once

#include <streamgauge/audit.h>
#include <streamgauge/buffer.h>

#include "lstm/model.h"

namespace streamgauge::lstm {

// The inputs and outputs of an LSTM on a device, with the write and read operations that the audit
// needs.
class Batch {
 public:
  Batch(Device device, const Shape& shape);

  // Both functions queue their work on the current stream. Poisoned inputs are NaN.
  void write(Inputs inputs) const;
  AuditSubject::Outputs read() const;

  // Synchronizes the device, and compares the outputs of the first `steps` steps with the CPU
  // reference. Returns the largest absolute difference, or NaN if any output is NaN.
  float error(int steps) const;

  const Buffer x;
  const Buffer y;

 private:
  Device device_;
  Shape shape_;
  Buffer host_x_;
  Buffer host_y_;
};

}  // namespace streamgauge::lstm
