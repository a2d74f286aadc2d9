#pragma once

#include <stdexcept>
#include <string>

namespace streamgauge {

enum class Cause {
  bad_device,     // no such back end or index
  unavailable,    // the back end has no driver or no device here
  unsupported,    // the device lacks a capability
  misuse,         // the call breaks its contract
  not_timed,      // elapsed time of an event without Timing::on
  not_recorded,   // elapsed time of an event that was never recorded
  not_ready,      // elapsed time of a pending event
  wrong_device,   // the objects must belong to the same device, and do not
  task_failed,    // a host function threw; its exception is nested in this one
  gate_timeout,   // a gate timed out before the host opened it
  out_of_memory,  // there is no memory; the allocator has already released its cache
  native,         // any other failure of the underlying API
};

// The only exception type that the runtime throws, apart from std::bad_alloc.
class Error : public std::runtime_error {
 public:
  Error(Cause cause, const std::string& message, int native_code = 0)
      : std::runtime_error{message}, cause_{cause}, native_code_{native_code} {}

  Cause cause() const noexcept { return cause_; }
  // The error code of the underlying API, such as a cudaError_t, or 0 if that API did not fail.
  int native_code() const noexcept { return native_code_; }

 private:
  Cause cause_;
  int native_code_;
};

}  // namespace streamgauge
