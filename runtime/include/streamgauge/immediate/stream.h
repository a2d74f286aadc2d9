#pragma once

#include <streamgauge/backend/task_runner.h>
#include <streamgauge/options.h>
#include <streamgauge/probe.h>
#include <streamgauge/task.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

namespace streamgauge::immediate {

class Event;

// A stream that runs its work on the calling thread, one task at a time. All submitted work is
// already done, so there is never anything to wait for. It has the contract of streamgauge::Stream.
class Stream {
 public:
  explicit Stream(int device, StreamOptions options = {});
  static Stream default_stream(int device);

  bool query() const {
    state_->runner->report();
    return true;
  }
  void synchronize() const {
    TaskRunner::refuse_inside("synchronize");
    state_->runner->report();
  }

  void wait(const Event& /*event*/) const noexcept {}
  void wait(const Stream& /*other*/) const noexcept {}

  void enqueue(Task function) const {
    TaskRunner::refuse_inside("enqueue");
    const std::scoped_lock lock{state_->mutex};
    state_->runner->run(function);
  }
  template <class Work>
  void launch(const Work& work) const {
    enqueue([work] { probe::run(work); });
  }

  static int device() noexcept { return 0; }
  static int priority() noexcept { return 0; }
  std::uint64_t id() const noexcept { return state_->id; }
  void* native_handle() const noexcept { return state_.get(); }

 private:
  struct State {
    std::uint64_t id = 0;
    std::shared_ptr<TaskRunner> runner;
    std::mutex mutex;
  };

  std::shared_ptr<State> state_;
};

}  // namespace streamgauge::immediate
