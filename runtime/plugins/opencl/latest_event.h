#pragma once

#include <atomic>
#include <utility>

#include "api.h"

namespace opencl {

// Holds the most recent event of a series, or none. Many threads may query it at once, but `reset`
// needs exclusive access.
class LatestEvent {
 public:
  cl_event get() const noexcept { return event_.get(); }
  void reset(Event event) noexcept {
    event_ = std::move(event);
    awaited_.store(false, std::memory_order_relaxed);  // published together with the event
  }

  // Whether the event is complete and earlier writes are visible to the host. It asks the driver
  // every time, and does not block. Throws if the command has failed.
  bool query() {
    if (!event_) return true;
    cl_int status = CL_QUEUED;
    check(clGetEventInfo(get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr),
          "clGetEventInfo");
    if (status > CL_COMPLETE) return false;
    check(status, "a command ended abnormally");
    if (!awaited_) {
      await(get());  // unlike reading the status, this is a synchronization point
      awaited_ = true;
    }
    return true;
  }
  // Whether a query has found the event complete. Safe to call concurrently with `reset`.
  bool was_found_complete() const noexcept { return awaited_; }

 private:
  Event event_;
  std::atomic<bool> awaited_{false};
};

}  // namespace opencl
