#pragma once

#include <streamgauge/backend/diagnosis.h>
#include <streamgauge/immediate/stream.h>
#include <streamgauge/options.h>

#include <chrono>

namespace streamgauge::immediate {

// An event that is complete as soon as it is recorded, with the contract of streamgauge::Event.
class Event {
 public:
  explicit Event(int device, Timing timing = Timing::off, Waiting waiting = Waiting::spin);

  void record(const Stream& /*stream*/) noexcept {
    if (timing_ == Timing::on) time_ = std::chrono::steady_clock::now();
    recorded_ = true;
  }
  static bool query() noexcept { return true; }
  static void synchronize() { TaskRunner::refuse_inside("synchronize"); }

  Duration since(const Event& start) const {
    diagnose_elapsed(start.facts(), facts());
    return time_ - start.time_;
  }

 private:
  EventFacts facts() const noexcept { return {0, timing_, recorded_, true}; }

  std::chrono::steady_clock::time_point time_;
  Timing timing_;
  bool recorded_ = false;
};

}  // namespace streamgauge::immediate
