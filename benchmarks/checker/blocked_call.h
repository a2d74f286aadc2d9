#pragma once

#include <functional>
#include <future>

namespace streamgauge::check {

// Makes a call on a new thread. The constructor returns when the call has returned, has gone to
// sleep, or has spun for much longer than a non-blocking call takes. Unlike a fixed sleep, this
// works however busy the machine is.
class BlockedCall {
 public:
  explicit BlockedCall(std::function<void()> call);

  bool has_returned() const;
  // Waits for the call and rethrows its exception, if any.
  void join() { result_.get(); }

 private:
  std::future<void> result_;
};

}  // namespace streamgauge::check
