#pragma once

#include <atomic>
#include <utility>

#include "api.h"

namespace opencl {

// The newest of a series of events, or none. Many threads may query it, but `reset` needs it alone.
class Latest {
 public:
  cl_event get() const noexcept { return event_.get(); }
  void reset(Event event) noexcept {
    event_ = std::move(event);
    awaited_.store(false, std::memory_order_relaxed);  // whoever may see the event also sees this
  }

  // Whether it is complete, and the host can see what came before it. Asks the driver every time,
  // and does not block. Throws if its command has failed.
  bool query() {
    if (!event_) return true;
    cl_int status = CL_QUEUED;
    check(clGetEventInfo(get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr),
          "clGetEventInfo");
    if (status > CL_COMPLETE) return false;
    check(status, "a command ended abnormally");
    if (!awaited_) {
      await(get());  // reading the status is no synchronization point, and this is
      awaited_ = true;
    }
    return true;
  }
  // Whether a query has found it complete. Safe even beside `reset`.
  bool was_found_complete() const noexcept { return awaited_; }

 private:
  Event event_;
  std::atomic<bool> awaited_{false};
};

}  // namespace opencl
