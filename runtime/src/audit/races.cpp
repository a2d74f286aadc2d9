#include "races.h"

#include <algorithm>
#include <string>

namespace streamgauge::auditing {
namespace {

// This exposes a ring of up to as many staging buffers that is reused without a check.
constexpr int most_calls_ahead = 8;

std::string count_of(std::size_t count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

}  // namespace

std::string RaceSearch::describe_side(std::size_t side) const {
  return "side stream " + std::to_string((side % runner_.side_streams_per_call().most) + 1) +
         " (in the order of first use)";
}

bool RaceSearch::slowing_a_stream_corrects_the_outputs() const {
  for (std::size_t side = 0; side < runner_.side_streams_per_call().most; ++side) {
    const PacedPlan plan{.pacing = {.side = side}, .earlier_call = true};
    if (experiments_[0].paced(plan).first_read_correct) return true;
  }
  return false;
}

void RaceSearch::look_for_overwrite_within_a_call() {
  const PacedPlan plan{.pacing = {.in_program_order = true}};
  if (!evidence_.confirmed([&] { return !experiments_[0].paced(plan).final_read_correct; })) return;
  evidence_.add_finding(
      Hazard::host_overwrite,
      "The outputs were wrong when the device was held until the call had returned, although its "
      "work then ran in program order. The call rewrites host memory before an earlier "
      "asynchronous copy has read it, or a stream that is hidden from the audit does so.");
}

void RaceSearch::check_writes() {
  writes_are_ordered_ =
      evidence_.outputs_reliable() &&
      experiments_[0]
          .paced({.pacing = {.in_program_order = true}, .earlier_call = true, .later_write = true})
          .first_read_correct;
}

// An experiment shows nothing if the slowed stream shares a hardware queue with another one. It is
// then repeated with the audit's other stream, and perhaps the operation takes other streams too.
PacedObservation RaceSearch::slow_down_side(const PacedPlan& plan) const {
  const std::size_t side = plan.pacing.side.value();
  PacedObservation seen;
  for (std::size_t attempt = 0; attempt < 4; ++attempt) {
    const Experiments& experiments = experiments_.at(attempt % experiments_.size());
    seen = experiments.paced(plan);
    if (side >= seen.side_streams.size() || experiments.others_overtake(seen.side_streams, side)) {
      return seen;
    }
  }
  evidence_.add_doubt("The audit could not test " + describe_side(side) +
                      ", because holding it also stopped another stream. On CUDA, set "
                      "CUDA_DEVICE_MAX_CONNECTIONS=32 and run nothing else on the GPU.");
  return seen;
}

void RaceSearch::look_for_unjoined_forks() {
  for (std::size_t side = 0; side < runner_.side_streams_per_call().most; ++side) {
    if (!slow_down_side({.pacing = {.side = side}}).outran_a_fork) continue;
    return evidence_.add_finding(Hazard::unjoined_work,
                                 "The current stream never waits for some of the work that " +
                                     describe_side(side) + " receives after a fork.");
  }
}

int RaceSearch::later_calls() const noexcept { return writes_are_ordered_ ? most_calls_ahead : 0; }

// The host is the other party if the outputs are wrong only with later calls, and stay wrong when
// the streams cannot race.
bool RaceSearch::blames_the_host(const PacedPlan& plan) {
  const Experiments& experiments = experiments_[0];
  PacedPlan without_later_calls = plan;
  without_later_calls.later_calls = 0;
  if (!experiments.paced(without_later_calls).first_read_correct) return false;
  const PacedPlan ordered{.pacing = {.in_program_order = true}, .later_calls = plan.later_calls};
  if (experiments.paced(ordered).first_read_correct) return false;
  evidence_.add_finding(
      Hazard::host_overwrite,
      "The outputs were wrong when the host ran ahead of the device with other inputs, although "
      "the work ran in program order. A later call rewrites host memory before an earlier "
      "asynchronous copy has read it, or a stream that is hidden from the audit does so.");
  return true;
}

void RaceSearch::slow_down_side_streams() {
  if (evidence_.found_any() || !evidence_.outputs_reliable()) return;
  slowed_side_streams_ = true;
  // Two calls may use more streams than one, for example if each creates its own.
  for (std::size_t side = 0, count = runner_.side_streams_per_call().most; side < count; ++side) {
    const PacedPlan plan{
        .pacing = {.side = side}, .earlier_call = true, .later_calls = later_calls()};
    PacedObservation seen;
    const bool races = evidence_.confirmed([&] {
      seen = slow_down_side(plan);
      return !seen.first_read_correct;
    });
    count = seen.side_streams.size();
    if (!races) continue;
    if (blames_the_host(plan)) return;
    const std::string when = " when " + describe_side(side) + " was slowed down.";
    if (seen.outran) {
      return evidence_.add_finding(Hazard::unjoined_work,
                                   "The current stream finished first, with wrong outputs," + when);
    }
    return evidence_.add_finding(Hazard::stream_race,
                                 "The outputs were wrong" + when +
                                     " Another stream reads its results too early, or overwrites "
                                     "memory that it still uses.");
  }
}

// The first plan has a single gate, so the launch queue has room for the most later calls. Both of
// the audit's streams are tried, because a side stream may share a hardware queue with one.
void RaceSearch::slow_down_current_stream() {
  const auto run = [&](const Experiments& experiments, const PacedPlan& plan) {
    if (evidence_.found_any()) return;
    const bool races = evidence_.confirmed([&] {
      const PacedObservation seen = experiments.paced(plan);
      calls_ahead_ = std::max(calls_ahead_.value_or(0), seen.calls_ahead);
      return !seen.first_read_correct;
    });
    if (!races || blames_the_host(plan)) return;
    evidence_.add_finding(
        Hazard::early_work,
        "The outputs were wrong when the current stream was slowed down. Another stream reads its "
        "results too early, or overwrites memory that this call or an earlier one has yet to "
        "read.");
  };
  for (const Experiments& experiments : experiments_) {
    run(experiments, {.pacing = {.gates_every_piece = false}, .later_calls = later_calls()});
    if (runner_.side_streams_per_call().most == 0) continue;
    run(experiments, {.earlier_call = true, .later_calls = later_calls()});
  }
  if (calls_ahead_ == 0 && writes_are_ordered_ && !evidence_.found_any()) {
    evidence_.add_doubt(
        "The host could not run a whole call ahead of the device, so a buffer that the next call "
        "rewrites could go unnoticed. Audit a smaller problem.");
  }
}

void RaceSearch::report_coverage() const {
  const auto [fewest, most] = runner_.side_streams_per_call();
  evidence_.add_coverage("Slowing down the current stream", calls_ahead_.has_value());
  if (most > 0) {
    evidence_.add_coverage(
        "Slowing down each side stream (a call uses " + std::to_string(most) + ")",
        slowed_side_streams_);
  }
  if (calls_ahead_ && !writes_are_ordered_) {
    evidence_.add_limit(
        "Running ahead with other inputs, because a write changes the inputs of calls that are "
        "still queued. If it copies from pinned memory, use one buffer for each kind of inputs.");
  } else if (calls_ahead_) {
    evidence_.add_coverage(
        "Running " + count_of(*calls_ahead_, "call") + " ahead with other inputs" +
            (*calls_ahead_ < most_calls_ahead ? ", after which a call waits for the device" : ""),
        true);
  } else {
    evidence_.add_coverage("Running ahead with other inputs", false);
  }

  for (const std::string& device : runner_.other_devices()) {
    evidence_.add_doubt("The audit could not test the operation's streams on " + device +
                        ". Audit the work on each device separately.");
  }
  if (fewest != most && !evidence_.found_any()) {
    evidence_.add_doubt(
        "The operation uses a side stream in only some calls, so the audit may not have tested "
        "that stream. Audit each kind of call separately.");
  }
}

}  // namespace streamgauge::auditing
