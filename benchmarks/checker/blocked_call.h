#pragma once

#include <functional>
#include <future>

namespace streamgauge::check {

// Makes a call on a new thread, and lets it get as far as it can: the constructor returns once the
// call has returned, has gone to sleep, or has spun for far longer than a call takes that does not
// wait. Unlike a sleep of ours, that holds however busy the machine is.
class BlockedCall {
 public:
  explicit BlockedCall(std::function<void()> call);

  bool has_returned() const;
  // Waits for the call, and throws what it threw.
  void join() { result_.get(); }

 private:
  std::future<void> result_;
};

}  // namespace streamgauge::check
