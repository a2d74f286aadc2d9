#pragma once

#include <streamgauge/audit.h>

#include <cstddef>
#include <functional>
#include <vector>

#include "pacer.h"
#include "subject_runner.h"
#include "watched_gate.h"

namespace streamgauge::auditing {

// The result of one experiment. Outputs that it did not read count as correct.
struct Observation {
  Stall stall = Stall::none;
  bool overlapped = true;  // an independent stream ran while another was held
  bool finished = true;    // the operation's stream drained while another was held
  bool first_read_correct = true;
  bool final_read_correct = true;  // read with every gate open and the device idle

  bool is_clean() const noexcept {
    return stall == Stall::none && overlapped && finished && first_read_correct &&
           final_read_correct;
  }
};

// An experiment in which a Pacer slows a stream down. One call gets the real inputs, and its
// outputs are read. Any other calls get the poisoned inputs.
struct PacedPlan {
  Pacer::Options pacing{};
  bool earlier_call = false;
  int later_calls = 0;
  bool later_write = false;  // writes the poisoned inputs after the read, without a call
};

struct PacedObservation {
  bool first_read_correct = true;
  bool final_read_correct = true;  // only meaningful if nothing follows the first read
  bool outran = false;             // see Pacer
  bool outran_a_fork = false;
  int calls_ahead = 0;  // the later calls that returned without waiting for a gate
  std::vector<Stream> side_streams{};
};

struct PeriodicStall {
  Stall stall = Stall::none;
  int calls = 0;  // the number of calls from one stall to the next
};

// The inputs whose results are in the outputs and in scratch memory when an experiment starts.
using PreviousInputs = Inputs;

// Runs the operation behind gates and reports what happened, without drawing conclusions. `own` is
// the current stream. The device is idle after every experiment.
class Experiments {
 public:
  Experiments(const SubjectRunner& runner, Stream own, Stream other, Duration patience);

  const Stream& own() const noexcept { return own_; }
  const Stream& other() const noexcept { return other_; }

  // Makes the calls with real inputs while `own` is held.
  Stall call_held(const std::function<void()>& calls) const;
  // Starts with poisoned inputs, and queues the write of the real ones behind a gate on `own`. With
  // `after_a_call`, a call on the poisoned inputs is queued there first. The first read of the
  // outputs is queued directly after the call.
  Observation late_inputs(PreviousInputs previous, bool after_a_call = false) const;
  // A control with a deliberate fault: like late_inputs, but the call goes to the other stream.
  Observation late_inputs_on_wrong_stream() const;
  // Makes the call with its inputs ready, while holding a stream that the call should not need.
  Observation call_while_holding(const Stream& held, PreviousInputs previous) const;
  // Like call_while_holding, but an earlier call on the held stream has blocked the operation's
  // side streams.
  Observation call_with_side_streams_held() const;
  // For a call that is blocked by holding the default stream: whether a shared hardware queue could
  // explain that.
  bool may_only_share_a_queue() const;
  // Makes up to `calls` calls, each with `own` held, and finds out how often one stalls.
  PeriodicStall stall_period(int calls) const;
  // This makes `own` current by itself.
  PacedObservation paced(const PacedPlan& plan) const;
  // Whether `own` and the other streams can run while the stream with this index is held.
  bool others_overtake(std::vector<Stream> streams, std::size_t index) const;
  // Declares that the call is known to block, so a stall needs no confirmation.
  void expect_stalls() noexcept { stalls_expected_ = true; }

  // An experiment in which either of these happened cannot detect faults.
  bool ever_stalled() const noexcept { return ever_stalled_; }
  bool ever_lacked_overlap() const noexcept { return ever_lacked_overlap_; }

 private:
  Stall gated(const Stream& held, const std::function<void()>& prepare,
              const std::function<void(WatchedGate&)>& during) const;
  void poison(PreviousInputs previous) const;
  bool can_run(const Stream& stream) const;
  bool outputs_become_correct() const;
  bool drains(const Stream& stream, Duration limit) const;
  PeriodicStall next_stall(int calls, Duration patience) const;

  Duration call_timeout() const;
  Duration short_timeout() const;
  Duration long_timeout() const;
  Duration gate_deadline(Duration patience) const;

  const SubjectRunner& runner_;
  Stream own_;
  Stream other_;
  Device device_;
  Duration base_patience_;
  bool stalls_expected_ = false;
  mutable bool ever_stalled_ = false;
  mutable bool ever_lacked_overlap_ = false;
};

}  // namespace streamgauge::auditing
