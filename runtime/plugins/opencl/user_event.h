#pragma once

#include <functional>

#include "api.h"

namespace opencl {

// A user event that is set exactly once. The destructor sets it if necessary, because an unset
// event would block its queue forever. Setting it may run callbacks, so do not hold a lock that
// they take.
class UserEvent {
 public:
  explicit UserEvent(cl_context context);
  UserEvent(UserEvent&&) noexcept = default;
  UserEvent& operator=(UserEvent&&) = delete;
  ~UserEvent() { set(CL_COMPLETE); }

  // A negative status fails the commands that wait for it.
  void set(cl_int status) noexcept;
  cl_event get() const noexcept { return event_.get(); }

  // In OpenCL, releasing any object other than an event is undefined while a user event is unset.
  // This calls `release` only if all user events are set, and creates no new UserEvent until it
  // returns.
  static void if_all_are_set(const std::function<void()>& release);

 private:
  Event event_;
};

}  // namespace opencl
