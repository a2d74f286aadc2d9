#pragma once

#include <streamgauge/audit.h>

#include <functional>

#include "watched_gate.h"
#include "subject_runner.h"

namespace streamgauge::auditing {

// What one experiment saw. Outputs count as right if it did not look at them.
struct Sighting {
  Stall stall = Stall::none;
  bool overlapped = true;  // a free stream ran beside the held one
  bool finished = true;    // the operation's stream drained while another was held
  bool right_at_first = true;
  bool right_at_last = true;  // with every gate open and the device drained

  bool is_clean() const noexcept {
    return stall == Stall::none && overlapped && finished && right_at_first && right_at_last;
  }
};

// What the outputs and all scratch memory hold when an experiment starts.
using Leftovers = Inputs;

// Runs the operation behind gates, and draws no conclusions. `own` is the stream that is current.
// Every experiment ends with the device drained.
class Experiments {
 public:
  Experiments(const Specimen& specimen, Stream own, Stream other, Duration patience);

  const Stream& own() const noexcept { return own_; }
  const Stream& other() const noexcept { return other_; }

  // Makes the calls while `own` is held. They see real inputs.
  Stall call_held(const std::function<void()>& calls) const;
  // The real inputs wait behind a gate on `own`, and poisoned ones are in their place. With
  // `after_a_call`, a call on those waits there too. Outputs are first read right behind the call.
  Sighting late_inputs(Leftovers leftovers, bool after_a_call = false) const;
  // The known-bad control: the same, but the call goes to the other stream.
  Sighting late_inputs_ignored() const;
  // The call has its inputs, and a stream that it should not need is held.
  Sighting beside(const Stream& held, Leftovers leftovers) const;
  // The same, where an earlier call on the held stream has tied up the operation's side streams.
  Sighting behind_decoy() const;
  // For a call that holding the default stream stops: whether a hardware queue could explain it.
  bool may_only_share_a_queue() const;
  // Whether the waits of a call show a fork without a join. Needs ForkTrace.
  bool traces_unjoined_work() const;
  // The call need not return behind a gate; it is known to block.
  void expect_stalls() noexcept { stalls_expected_ = true; }

  // Each leaves the experiment in which it happened blind.
  bool ever_stalled() const noexcept { return ever_stalled_; }
  bool ever_lacked_overlap() const noexcept { return ever_lacked_overlap_; }

 private:
  using Condition = std::function<bool()>;

  Stall gated(const Stream& held, const std::function<void()>& prepare,
              const std::function<void(Hold&)>& during) const;
  void poison(Leftovers leftovers) const;
  bool is_free(const Stream& stream) const;
  bool comes_right() const;
  bool drains(const Stream& stream, Duration limit) const;
  bool holds_within(Duration limit, const Condition& condition) const;

  Duration patience() const;
  Duration a_while() const;
  Duration for_good() const;

  const Specimen& specimen_;
  Stream own_;
  Stream other_;
  Device device_;
  Duration least_patience_;
  bool stalls_expected_ = false;
  mutable bool ever_stalled_ = false;
  mutable bool ever_lacked_overlap_ = false;
};

}  // namespace streamgauge::auditing
