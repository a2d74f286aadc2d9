// Proves that streams ran their work in the order that their waits demand. A runtime whose waits do
// not hold would otherwise get the best times of all.
#pragma once

#include <bitset>
#include <vector>

#include "harness/case.h"

namespace streamgauge::bench {

// Launches numbered marks, and keeps track of which marks must run before each. Streams are known
// by their numbers.
class OrderTrace {
 public:
  static constexpr int capacity = 128;  // marks

  OrderTrace(Device device, int streams);

  // Every third mark comes late, so that a stream which does not wait for it overtakes it.
  void mark(int number, const Stream& stream);
  // Notes that the later work of `waiter` must follow all the work that `source` has so far.
  void expect_order(int source, int waiter) { behind_[waiter] |= behind_[source]; }

  // Each fails the case unless what it names is true.
  // While a gate holds back all marks. It first gives work that is not held a chance to run.
  void require_nothing_runs() const;
  // After a synchronize that covers all marks.
  void require_order_held() const;

 private:
  using Marks = std::bitset<capacity>;

  Device device_;
  Log log_;
  std::vector<Marks> behind_;        // for each stream, the marks that its next work follows
  std::vector<Marks> predecessors_;  // for each mark
};

}  // namespace streamgauge::bench
