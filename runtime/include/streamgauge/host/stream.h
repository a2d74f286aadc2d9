#pragma once

#include <streamgauge/backend/task_runner.h>
#include <streamgauge/host/timeline.h>
#include <streamgauge/options.h>
#include <streamgauge/probe.h>
#include <streamgauge/task.h>

#include <cstdint>
#include <memory>
#include <utility>

namespace streamgauge::host {

class Event;

// A stream on a CPU thread, with the contract of streamgauge::Stream. Its priority is added to the
// thread's niceness. Tasks never run on the caller's thread.
class Stream {
 public:
  explicit Stream(int device, StreamOptions options = {});
  static Stream default_stream(int device);

  Stream(Stream&&) noexcept = default;
  Stream& operator=(Stream&&) = delete;
  ~Stream() {
    if (timeline_ && owned_) timeline_->retire();
  }

  bool query() const {
    const bool done = timeline_->reached(timeline_->submitted());
    timeline_->runner().report();
    return done;
  }
  void synchronize() const {
    TaskRunner::refuse_inside("synchronize");
    timeline_->synchronize(timeline_->submitted(), Waiting::spin);
    timeline_->runner().report();
  }

  void wait(const Event& event) const;
  void wait(const Stream& other) const { wait(other.timeline_, other.timeline_->submitted()); }

  void enqueue(Task&& function) const { timeline_->submit(std::move(function)); }
  template <class Work>
  void launch(const Work& work) const {
    enqueue([work] { probe::run(work); });
  }
  void launch(const probe::Hold& gate) const {
    enqueue([self = timeline_.get(), gate] { self->hold(gate); });
  }

  int device() const noexcept { return timeline_->device; }
  int priority() const noexcept { return timeline_->priority; }
  std::uint64_t id() const noexcept { return timeline_->id; }
  void* native_handle() const noexcept { return timeline_.get(); }

 private:
  friend class Event;

  Stream(std::shared_ptr<Timeline> timeline, bool owned) noexcept
      : timeline_{std::move(timeline)}, owned_{owned} {}

  void wait(const std::shared_ptr<Timeline>& other, std::uint64_t count) const {
    if (other == timeline_ || other->reached(count)) return;
    enqueue([self = timeline_.get(), other = other, count] { self->await(*other, count); });
  }

  std::shared_ptr<Timeline> timeline_;
  bool owned_;
};

}  // namespace streamgauge::host
