#pragma once

#include <streamgauge/backend/interface.h>

namespace streamgauge {

// Declares, for a scope, that no graph depends on this thread's calls to the back end.
//
// While any thread or library is capturing a graph, CUDA otherwise rejects calls that allocate,
// free or query, and invalidates that capture. An event that was recorded inside a capture still
// must not be queried. Does not block. The constructor throws Error if the back end fails.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(Backend& backend)
      : backend_{backend}, previous_mode_{backend.relax_capture_mode()} {}
  ~RelaxedCapture() { backend_.restore_capture_mode(previous_mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  Backend& backend_;
  int previous_mode_;
};

}  // namespace streamgauge
