#include "user_event.h"

#include <mutex>

namespace opencl {
namespace {

std::mutex mutex;
int unset = 0;

}  // namespace

UserEvent::UserEvent(cl_context context)
    : event_{create<Event>("clCreateUserEvent", clCreateUserEvent, context)} {
  const std::scoped_lock lock{mutex};
  ++unset;
}

void UserEvent::set(cl_int status) noexcept {
  if (!event_) return;
  clSetUserEventStatus(event_.get(), status);  // can only fail if memory runs out
  event_.reset();
  const std::scoped_lock lock{mutex};
  --unset;
}

void UserEvent::if_all_are_set(const std::function<void()>& release) {
  const std::scoped_lock lock{mutex};
  if (unset == 0) release();
}

}  // namespace opencl
