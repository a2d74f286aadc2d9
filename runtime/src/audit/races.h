#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>

#include "evidence.h"
#include "experiments.h"

namespace streamgauge::auditing {

// Looks for races by slowing down one stream at a time, while the host runs several calls ahead.
// Call the methods in the order in which they are declared. All but the first require that the call
// does not block.
class RaceSearch {
 public:
  RaceSearch(const SubjectRunner& runner, const std::array<Experiments, 2>& experiments,
             Evidence& evidence)
      : runner_{runner}, experiments_{experiments}, evidence_{evidence} {}

  // Tells a race from an operation that keeps state. The audit cannot order work that it does not
  // see, so a stream that reads too early may do so in every call, until it is slowed down.
  bool slowing_a_stream_corrects_the_outputs() const;
  void look_for_overwrite_within_a_call();
  // Finds out whether `write` can be called again while an earlier call is still queued.
  void check_writes();
  void look_for_unjoined_forks();
  void slow_down_side_streams();
  void slow_down_current_stream();

  bool writes_are_ordered() const noexcept { return writes_are_ordered_; }
  // Adds what the search has covered to the report. It may be called at any time.
  void report_coverage() const;

 private:
  PacedObservation slow_down_side(const PacedPlan& plan) const;
  std::string describe_side(std::size_t side) const;
  int later_calls() const noexcept;
  bool blames_the_host(const PacedPlan& plan);

  const SubjectRunner& runner_;
  const std::array<Experiments, 2>& experiments_;
  Evidence& evidence_;
  bool writes_are_ordered_ = false;
  bool slowed_side_streams_ = false;
  std::optional<int> calls_ahead_;
};

}  // namespace streamgauge::auditing
