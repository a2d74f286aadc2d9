#include "experiments.h"

#include <streamgauge/guard.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <utility>
#include <vector>

#include "waiting.h"

namespace streamgauge::auditing {

using namespace std::chrono_literals;

namespace {

int hardware_queues() {
  const char* const setting = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
  const long count = setting == nullptr ? 0 : std::strtol(setting, nullptr, 10);
  return count > 0 ? static_cast<int>(std::min(count, 32L)) : 8;
}

}  // namespace

Experiments::Experiments(const SubjectRunner& runner, Stream own, Stream other, Duration patience)
    : runner_{runner},
      own_{std::move(own)},
      other_{std::move(other)},
      device_{own_.device()},
      base_patience_{patience} {}

// How long a call may take to return before it counts as stalled.
Duration Experiments::call_timeout() const { return base_patience_ + 2 * runner_.host_time(); }
// How long to let unblocked work run, when no conclusion depends on whether it finishes.
Duration Experiments::short_timeout() const {
  return 2 * base_patience_ + 4 * runner_.total_time();
}
// How long to wait for work before concluding that a gate holds it.
Duration Experiments::long_timeout() const { return 300ms + 4 * short_timeout(); }

Duration Experiments::gate_deadline(Duration patience) const {
  return Gate::default_deadline + 8 * (patience + long_timeout());
}

bool Experiments::drains(const Stream& stream, Duration limit) const {
  return becomes_true(device_, limit, [&] { return stream.query(); });
}

// Whether a stream that is not behind a gate can run a launch now.
bool Experiments::can_run(const Stream& stream) const {
  stream.launch();
  const bool ran = drains(stream, long_timeout());
  ever_lacked_overlap_ |= !ran;
  return ran;
}

// Reads repeatedly until the outputs are correct, because stray work may still be running.
bool Experiments::outputs_become_correct() const {
  return becomes_true(device_, 4 * short_timeout(), [&] {
    const auto outputs = runner_.read();
    return drains(own_, long_timeout()) && runner_.is_correct(outputs);
  });
}

void Experiments::poison(PreviousInputs previous) const {
  runner_.saturate(previous);
  runner_.write_now(Inputs::poisoned);
}

// A single stall may be a page fault or a garbage collection, so a second, longer stall must
// confirm it. That is tried several times, in case the operation blocks only intermittently. If the
// gate is on another stream, the timeout is longer still: the call may be waiting for its own work,
// which the device can be slow to start.
Stall Experiments::gated(const Stream& held, const std::function<void()>& prepare,
                         const std::function<void(WatchedGate&)>& during) const {
  const auto attempt = [&](Duration patience) {
    prepare();
    WatchedGate gate{held, patience, gate_deadline(patience)};
    during(gate);
    gate.open();
    synchronize(device_);
    return gate.stall();
  };
  Stall stall = attempt(call_timeout());
  if (stall == Stall::none || (stalls_expected_ && held == own_)) return stall;
  for (int attempts = 3; attempts > 0; --attempts) {
    stall = attempt(4 * call_timeout() + (held == own_ ? Duration{} : long_timeout()));
    if (stall != Stall::none) break;
  }
  ever_stalled_ |= stall != Stall::none;
  return stall;
}

Stall Experiments::call_held(const std::function<void()>& calls) const {
  return gated(
      own_, [&] { runner_.write_now(Inputs::real); }, [&](WatchedGate& gate) { gate.call(calls); });
}

Observation Experiments::late_inputs(PreviousInputs previous, bool after_a_call) const {
  Observation seen;
  AuditSubject::Outputs first;
  const auto calls = [&] {
    if (after_a_call) runner_.call();
    runner_.write(Inputs::real);
    runner_.call();
    first = runner_.read();
  };
  const auto during = [&](WatchedGate& gate) {
    if (!gate.call(calls)) return;
    seen.overlapped = can_run(other_);
    drains(own_, short_timeout());  // this cannot succeed, but it gives stray work time to run
  };
  seen.stall = gated(own_, [&] { poison(previous); }, during);
  seen.first_read_correct = runner_.is_correct(first);
  seen.final_read_correct = runner_.reads_correct_outputs();
  return seen;
}

Observation Experiments::late_inputs_on_wrong_stream() const {
  Observation seen;
  const auto calls = [&] {
    runner_.write(Inputs::real);
    const StreamGuard wrong_stream{other_};
    runner_.call();
  };
  const auto during = [&](WatchedGate& gate) {
    seen.overlapped = can_run(other_);
    if (seen.overlapped && gate.call(calls)) drains(other_, long_timeout());
  };
  seen.stall = gated(own_, [&] { poison(PreviousInputs::poisoned); }, during);
  seen.final_read_correct = runner_.reads_correct_outputs();
  return seen;
}

Observation Experiments::call_while_holding(const Stream& held, PreviousInputs previous) const {
  Observation seen;
  const auto prepare = [&] {
    runner_.saturate(previous);
    runner_.write_now(Inputs::real);
  };
  const auto during = [&](WatchedGate& gate) {
    seen = {.overlapped = can_run(own_)};
    if (!seen.overlapped || !gate.call([&] { runner_.call(); })) return;
    seen.finished = drains(own_, long_timeout());
    if (seen.finished && previous == PreviousInputs::poisoned)
      seen.first_read_correct = outputs_become_correct();
  };
  const Stall stall = gated(held, prepare, during);
  seen.stall = stall;
  if (!seen.first_read_correct) seen.final_read_correct = runner_.reads_correct_outputs();
  return seen;
}

// If the operation joins its side streams, `own` also waits for the gate, and nothing is observed.
Observation Experiments::call_with_side_streams_held() const {
  Observation seen;
  const auto during = [&](WatchedGate& gate) {
    seen = {};
    const auto call_on = [&](const Stream& stream) {
      const StreamGuard guard{stream};
      return gate.call([&] { runner_.call(); });
    };
    seen.finished = call_on(other_);
    for (int i = 0; i < SubjectRunner::calls_to_converge && seen.finished; ++i) {
      runner_.write(Inputs::real);
      seen.finished = can_run(own_) && call_on(own_) && drains(own_, short_timeout());
    }
    if (seen.finished) seen.first_read_correct = outputs_become_correct();
  };
  // The held call gets old here. Waiting for it is what a full ring of buffers rightly does.
  const bool stalled_before = ever_stalled_;
  const Stall stall = gated(other_, [&] { poison(PreviousInputs::poisoned); }, during);
  seen.stall = stall;
  ever_stalled_ = stalled_before;
  return seen;
}

// New streams are distributed over all hardware queues. If a side stream shares a queue with the
// default stream, then holding a new stream on that queue blocks the call too. The same happens if
// the call really uses the default stream. Blocking streams tell the two cases apart: the default
// stream waits for all of them, so a call that really uses it is blocked by every one.
bool Experiments::may_only_share_a_queue() const {
  if (!device_.lacks(Capability::settle)) return false;  // it has no hardware queues
  // Some of the new streams will share a queue with `own`. Use a copy of this object, so that this
  // is not reported as a lack of overlap.
  const Experiments copy{*this};
  const auto some_new_stream = [&](int count, StreamOptions options, bool blocks_call) {
    std::vector<Stream> streams;
    streams.reserve(count);
    for (int i = 0; i < count; ++i) streams.emplace_back(device_, options);
    return std::ranges::any_of(streams, [&](const Stream& held) {
      const Observation seen = copy.call_while_holding(held, PreviousInputs::real);
      return seen.overlapped && seen.is_clean() != blocks_call;
    });
  };
  if (!some_new_stream(2 * hardware_queues(), {}, /*blocks_call=*/true)) return false;
  return device_.lacks(Capability::blocking_streams) ||
         some_new_stream(hardware_queues(), {.blocking = true}, /*blocks_call=*/false);
}

PeriodicStall Experiments::next_stall(int calls, Duration patience) const {
  for (int call = 1; call <= calls; ++call) {
    runner_.write_now(Inputs::real);
    WatchedGate gate{own_, patience, gate_deadline(patience)};
    gate.call([&] { runner_.call_unobserved(); });
    gate.open();
    synchronize(device_);
    if (gate.stall() != Stall::none) return {gate.stall(), call};
  }
  return {};
}

// Among so many calls, even two stalls may be garbage collections. So a third, long stall confirms
// a period, unless every call stalls.
PeriodicStall Experiments::stall_period(int calls) const {
  if (next_stall(calls, call_timeout()).stall == Stall::none) return {};
  const PeriodicStall second = next_stall(calls, 4 * call_timeout());
  return second.calls > 1 ? next_stall(calls, 4 * call_timeout() + long_timeout()) : second;
}

PacedObservation Experiments::paced(const PacedPlan& plan) const {
  const StreamGuard guard{own_};
  const Inputs initial = plan.earlier_call ? Inputs::poisoned : Inputs::real;
  runner_.saturate(initial);
  runner_.write_now(initial);

  const Duration first_stall = 4 * call_timeout() + long_timeout();
  Pacer pacer{own_,
              plan.pacing,
              {.first_stall = first_stall,
               .hidden_work = base_patience_ + runner_.total_time(),
               .work = long_timeout(),
               .gate = gate_deadline(first_stall)}};
  const auto call = [&] {
    runner_.call([&](const Submission& submission) { pacer.observe(submission); });
    pacer.end_call();
  };

  PacedObservation seen;
  AuditSubject::Outputs first;
  if (plan.earlier_call) pacer.watch(call);
  pacer.watch([&] {
    if (plan.earlier_call) runner_.write(Inputs::real);
    call();
    pacer.stop_slowing();
    first = runner_.read();
    if (plan.later_write) runner_.write(Inputs::poisoned);
  });
  while (seen.calls_ahead < plan.later_calls && !pacer.stalled()) {
    pacer.watch([&] {
      runner_.write(Inputs::poisoned);
      call();
    });
    if (!pacer.stalled()) ++seen.calls_ahead;
  }
  pacer.finish();
  synchronize(device_);

  seen.first_read_correct = runner_.is_correct(first);
  seen.final_read_correct = runner_.reads_correct_outputs();
  seen.outran = pacer.outran();
  seen.outran_a_fork = pacer.outran_a_fork();
  seen.side_streams = pacer.side_streams();
  return seen;
}

bool Experiments::others_overtake(std::vector<Stream> streams, std::size_t index) const {
  if (!device_.lacks(Capability::overlap)) return true;
  const Stream held = std::exchange(streams[index], own_);
  WatchedGate gate{held, call_timeout(), gate_deadline(call_timeout())};
  held.launch();  // a shared hardware queue is blocked by work that waits, not by work that runs
  const bool all_ran = std::ranges::all_of(streams, [&](const Stream& stream) {
    stream.launch();
    return drains(stream, long_timeout());
  });
  gate.open();
  synchronize(device_);
  return all_ran;
}

}  // namespace streamgauge::auditing
