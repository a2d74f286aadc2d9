#pragma once

#include <streamgauge/backend/diagnosis.h>
#include <streamgauge/backend/task_runner.h>
#include <streamgauge/host/stream.h>
#include <streamgauge/host/timeline.h>
#include <streamgauge/options.h>

#include <chrono>
#include <cstdint>
#include <memory>

namespace streamgauge::host {

// A position on a timeline, with the contract of streamgauge::Event. Only a timed record enqueues a
// task.
class Event {
 public:
  explicit Event(int device, Timing timing = Timing::off, Waiting waiting = Waiting::spin);

  void record(const Stream& stream) {
    if (timing_ == Timing::on || timeline_ != stream.timeline_) return record_slow(stream);
    count_ = timeline_->submitted();
  }

  bool query() const noexcept { return !timeline_ || timeline_->reached(count_); }
  void synchronize() const {
    TaskRunner::refuse_inside("synchronize");
    if (timeline_) timeline_->synchronize(count_, waiting_);
  }

  // For callers that wait by polling. Throws the error that synchronize would throw in a forked
  // process.
  void refuse_if_orphaned() const {
    if (timeline_) timeline_->refuse_if_orphaned(count_);
  }

  Duration since(const Event& start) const {
    diagnose_elapsed(start.facts(), facts());
    return *time_ - *start.time_;
  }

 private:
  friend class Stream;

  // Out of line, so that the fast path of `record` does not have to save registers.
  void record_slow(const Stream& stream);
  EventFacts facts() const noexcept { return {device_, timing_, timeline_ != nullptr, query()}; }

  std::shared_ptr<Timeline> timeline_;  // null until the first record
  std::uint64_t count_ = 0;
  // Each timed record has its own timestamp, because a replaced record may still be pending.
  std::shared_ptr<std::chrono::steady_clock::time_point> time_;
  int device_;
  Timing timing_;
  Waiting waiting_;
};

inline void Stream::wait(const Event& event) const {
  if (event.timeline_) wait(event.timeline_, event.count_);
}

}  // namespace streamgauge::host
