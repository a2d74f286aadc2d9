// Checks that streams ran their work in the order that their waits require. Without this check, a
// runtime that ignores waits would get the best times.
#pragma once

#include <bitset>
#include <vector>

#include "harness/case.h"

namespace streamgauge::bench {

// Launches numbered marks, and tracks which marks must run before each one. Streams are identified
// by number.
class OrderTrace {
 public:
  static constexpr int capacity = 128;  // The maximum number of marks.

  OrderTrace(Device device, int streams);

  // Launches a mark. Every third mark is delayed, so that a stream that fails to wait overtakes it.
  void mark(int number, const Stream& stream);
  // Notes that future work on `waiter` must follow the work that is already queued on `source`.
  void expect_order(int source, int waiter) { must_follow_[waiter] |= must_follow_[source]; }

  // Fails the case if any mark has run. Call it while a gate should be blocking all of them. It
  // first gives any unblocked work time to run.
  void require_nothing_runs() const;
  // Fails the case unless all marks have run in order. Call it after synchronizing their streams.
  void require_order_held() const;

 private:
  using Marks = std::bitset<capacity>;

  Device device_;
  Log log_;
  std::vector<Marks> must_follow_;   // For each stream, the marks that its next work must follow.
  std::vector<Marks> predecessors_;  // For each mark, the marks that it must follow.
};

}  // namespace streamgauge::bench
