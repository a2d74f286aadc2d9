#include "experiments.h"

#include <streamgauge/guard.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <thread>
#include <utility>
#include <vector>

#include "forks.h"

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

// Whether the condition becomes true in time. A device that can settle needs no timeout.
bool Experiments::becomes_true(Duration limit, const Condition& condition) const {
  if (!device_.lacks(Capability::settle)) {
    settle(device_);
    return condition();
  }
  for (const auto end = std::chrono::steady_clock::now() + limit;;) {
    const bool expired = std::chrono::steady_clock::now() > end;
    if (condition()) return true;
    if (expired) return false;
    std::this_thread::sleep_for(200us);
  }
}

bool Experiments::drains(const Stream& stream, Duration limit) const {
  return becomes_true(limit, [&] { return stream.query(); });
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
  return becomes_true(4 * short_timeout(), [&] {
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
    WatchedGate gate{held, patience, Gate::default_deadline + 8 * (patience + long_timeout())};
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
    // Where a ForkTrace is available, it already finds everything that this race could show.
    if (!ForkTrace::covers(device_)) first = runner_.read();
  };
  const auto during = [&](WatchedGate& gate) {
    if (!gate.call(calls)) return;
    seen.overlapped = can_run(other_);
    drains(own_, short_timeout());  // this cannot succeed, but it gives stray work time to run
  };
  seen.stall = gated(own_, [&] { poison(previous); }, during);
  seen.first_read_correct = ForkTrace::covers(device_) || runner_.is_correct(first);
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
  const Stall stall = gated(other_, [&] { poison(PreviousInputs::poisoned); }, during);
  seen.stall = stall;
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

bool Experiments::traces_unjoined_work() const {
  bool unjoined = false;
  const auto during = [&](WatchedGate& gate) {
    const ForkTrace trace;
    if (!gate.call([&] { runner_.call(); })) return;
    settle(device_);
    unjoined |= trace.leaves_work_unjoined(own_);
  };
  gated(own_, [&] { runner_.write_now(Inputs::real); }, during);
  return unjoined;
}

}  // namespace streamgauge::auditing
