#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <string>

#include "checker/trial.h"

namespace streamgauge::check {

// Launches any number of marks that must run in the order of their launches. It logs no steps.
class NumberedMarks {
 public:
  // The logs are created in advance, because CUDA may synchronize to allocate one.
  NumberedMarks(Device device, int capacity) {
    for (int i = 0; i < capacity; i += per_log) logs_.emplace_back(device);
  }

  void launch(const Stream& stream) {
    logs_.at(count_ / per_log).mark(stream.raw(), count_ % per_log);
    ++count_;
  }

  // `when` completes the sentence "all marks have run ...".
  void expect_all_ran(const char* when) const {
    for (int first = 0; first < count_; first += per_log) {
      const auto seen = logs_.at(first / per_log).entries();
      const int launched = std::min(per_log, count_ - first);
      if (std::ssize(seen) != launched) {
        Trial::fail(fmt::format("all {} marks have run once {}", count_, when),
                    fmt::format("marks {} to {} have run {} times", first, first + launched - 1,
                                seen.size()));
      }
      for (int i = 0; i < launched; ++i) {
        if (seen[i] == i) continue;
        Trial::fail(fmt::format("mark {} runs next", first + i),
                    fmt::format("mark {} did", first + seen[i]));
      }
    }
  }

 private:
  static constexpr int per_log = probe::LogState::capacity;

  std::deque<Log> logs_;
  int count_ = 0;
};

}  // namespace streamgauge::check
