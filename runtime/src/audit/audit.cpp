// Decides which experiments to run, and draws conclusions from them.
#include <streamgauge/audit.h>
#include <streamgauge/error.h>
#include <streamgauge/guard.h>

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "evidence.h"
#include "experiments.h"
#include "races.h"
#include "subject_runner.h"

namespace streamgauge::auditing {
namespace {

constexpr const char* no_overlap =
    "An independent stream did not run while another was held, so the audit could miss faults. On "
    "CUDA, set CUDA_DEVICE_MAX_CONNECTIONS=32 and run nothing else on the GPU.";
constexpr const char* queue_full =
    "The call stalled behind the gate, and so did a launch from another thread. Either the call "
    "waits while it holds a lock of the driver, as a pageable copy or a free can, or it only "
    "filled the launch queue. If it stalls on a small problem too, look for the synchronization.";
constexpr const char* shared_queue =
    " Holding an unrelated stream has the same effect, so a side stream may simply share a "
    "hardware queue with the default stream. Check that side streams are non-blocking, and set "
    "CUDA_DEVICE_MAX_CONNECTIONS=32.";

class Audit {
 public:
  Audit(const AuditSubject& subject, const AuditOptions& options,
        const std::array<Stream, 2>& streams, AuditReport& report)
      : device_{streams[0].device()},
        calls_{options.calls},
        inputs_on_host_{options.inputs_on_host},
        runner_{subject, options, streams},
        // The experiments run once on each stream. A library handle may keep the first stream that
        // it saw, and on a GPU a stray stream may share a hardware queue with one of the two.
        experiments_{Experiments{runner_, streams[0], streams[1], options.patience},
                     Experiments{runner_, streams[1], streams[0], options.patience}},
        evidence_{runner_, report} {}

  void run() {
    const StreamGuard guard{experiments_[0].own()};
    on_both_streams(&Audit::calibrate);
    on_both_streams(&Audit::check_write_and_read);
    look_for_periodic_blocking();
    on_both_streams(&Audit::look_for_blocking);
    if (!stalls_) {
      races_.look_for_overwrite_within_a_call();
      races_.check_writes();
    }
    on_both_streams(&Audit::control);
    // A race on a side stream would corrupt the later experiments at random, so it is sought first.
    const bool calls_are_independent = previous_ == PreviousInputs::poisoned;
    if (!stalls_) races_.look_for_unjoined_forks();
    if (!stalls_ && calls_are_independent) races_.slow_down_side_streams();
    on_both_streams(&Audit::look_for_unjoined_work);
    on_both_streams(&Audit::look_for_early_work);
    if (!stalls_ && calls_are_independent) races_.slow_down_current_stream();
    on_both_streams(&Audit::look_for_default_stream);
    races_.report_coverage();
    on_both_streams(&Audit::report_blind_spots);
    runner_.saturate(Inputs::real);
    runner_.write_now(Inputs::real);
  }

 private:
  void on_both_streams(void (Audit::*step)(const Experiments&)) {
    for (const Experiments& experiments : experiments_) {
      const StreamGuard guard{experiments.own()};
      (this->*step)(experiments);
    }
  }

  void calibrate(const Experiments& /*experiments*/) {
    if (!evidence_.check_repeatable() || !evidence_.outputs_reliable()) return;
    try {
      runner_.saturate(Inputs::poisoned);
    } catch (const std::exception& error) {
      synchronize(device_);
      return evidence_.distrust_outputs(std::string{"The operation rejects the poisoned inputs ("} +
                                        error.what() + "). Choose different poisoned inputs.");
    }
    if (runner_.reads_correct_outputs()) {
      return evidence_.distrust_outputs(
          "Poisoned inputs give the same outputs as real ones, so work that ran too early would go "
          "unnoticed. Choose different poisoned inputs, and read every output.");
    }
    if (previous_ == PreviousInputs::real || runner_.recovers_from_poison()) return;
    if (races_.slowing_a_stream_corrects_the_outputs()) return;
    previous_ = PreviousInputs::real;
    evidence_.add_doubt(
        "The outputs depend on the previous call: the operation keeps state, or its streams race. "
        "Restore any state with the inputs.");
  }

  void check_write_and_read(const Experiments& experiments) {
    const Stall stall = experiments.call_held([&] {
      runner_.write(Inputs::real);
      runner_.read();
    });
    if (stall == Stall::none) return;
    throw Error{Cause::misuse,
                "the audit's write or read blocked behind a gate; both must only queue work on "
                "the current stream, and must not fill its launch queue; on CUDA, use a few "
                "copies to and from pinned memory"};
  }

  void control(const Experiments& experiments) {
    if (!evidence_.outputs_reliable()) return;
    const Observation seen = experiments.late_inputs_on_wrong_stream();
    if (!seen.overlapped) return evidence_.distrust_outputs(no_overlap);
    if (!seen.final_read_correct || seen.stall != Stall::none) return;
    // If all inputs are read on the host during the call, the wrong stream rightly does no harm.
    // But a write that only selects device memory looks the same, and would hide an early read.
    const bool has_side_streams = runner_.side_streams_per_call().most > 0;
    if (races_.writes_are_ordered() && (inputs_on_host_ || !has_side_streams)) {
      return evidence_.add_limit("Late inputs, because no input is written on the current stream.");
    }
    evidence_.add_doubt(
        "The audit missed a deliberate fault: the operation gave correct outputs even on the "
        "wrong stream. Check that the inputs are written by work on the current stream. If the "
        "operation reads all of them on the host, set inputs_on_host.");
  }

  void expect_stalls() {
    stalls_ = true;
    for (Experiments& each : experiments_) each.expect_stalls();
  }

  void look_for_periodic_blocking() {
    const auto [stall, period] = experiments_[0].stall_period(calls_);
    evidence_.add_coverage(
        "Holding the current stream during each of " + std::to_string(calls_) + " calls", true);
    if (period <= 1) return;
    expect_stalls();
    stalls_behind_any_stream_ = true;  // it may, and the other experiments could not tell
    if (stall == Stall::queue_full) return evidence_.add_doubt(queue_full);
    evidence_.add_finding(Hazard::blocks_host,
                          "One call in " + std::to_string(period) +
                              " did not return while the current stream was held.");
  }

  void look_for_blocking(const Experiments& experiments) {
    const auto call = [&] { runner_.call_unobserved(); };
    const auto call_twice = [&] {
      call();
      runner_.write(Inputs::real);
      call();
    };
    if (stalls_) return;
    const Stall first = experiments.call_held(call);
    const Stall stall = first != Stall::none ? first : experiments.call_held(call_twice);
    if (stall == Stall::none) return;
    expect_stalls();
    if (stall == Stall::queue_full) return evidence_.add_doubt(queue_full);

    std::string seen = first != Stall::none ? "The call" : "A second call";
    seen += " did not return while the current stream was held.";
    if (experiments.call_while_holding(experiments.other(), PreviousInputs::real).stall !=
        Stall::none) {
      stalls_behind_any_stream_ = true;
      seen += " Holding an unrelated stream also blocks it, so it waits for the whole device.";
    } else if (!device_.backend().has_unbounded_queues()) {
      seen += " That stream's launch queue was not full, though a side stream's could have been.";
    }
    evidence_.add_finding(Hazard::blocks_host, seen);
  }

  // These experiments also reach side streams that the audit has not discovered.
  void look_for_unjoined_work(const Experiments& experiments) {
    if (stalls_ || evidence_.found(Hazard::unjoined_work)) return;
    const auto finishes_before_its_work = [&] {
      const Observation seen = experiments.late_inputs(previous_);
      return !seen.first_read_correct && seen.final_read_correct;
    };
    if (evidence_.confirmed(
            [&] { return !experiments.call_with_side_streams_held().first_read_correct; })) {
      evidence_.add_finding(
          Hazard::unjoined_work,
          "The current stream finished, with wrong outputs, while a side stream of the operation "
          "was held.");
    } else if (evidence_.confirmed(finishes_before_its_work, /*attempts=*/3)) {
      evidence_.add_finding(
          Hazard::unjoined_work,
          "The outputs were wrong when the current stream had finished, and correct once "
          "the whole device had finished.");
    }
  }

  void look_for_early_work(const Experiments& experiments) {
    evidence_.add_coverage("Writing the inputs behind a gate", evidence_.outputs_reliable());
    if (evidence_.found(Hazard::early_work)) return;
    const auto goes_wrong = [&](PreviousInputs previous, bool after_a_call) {
      return !experiments.late_inputs(previous, after_a_call).final_read_correct;
    };
    // Without a join, the current stream itself may read stale data. That is not a second fault.
    const auto previous = evidence_.found(Hazard::unjoined_work) ? PreviousInputs::real : previous_;
    if (evidence_.confirmed([&] { return goes_wrong(previous, false); })) {
      evidence_.add_finding(
          Hazard::early_work,
          "The outputs were wrong when the inputs were written behind a gate on the current "
          "stream, so some work ran before its inputs were ready.");
    } else if (previous == PreviousInputs::poisoned && !stalls_ &&
               evidence_.confirmed([&] { return goes_wrong(previous, true); })) {
      evidence_.add_finding(
          Hazard::early_work,
          "The outputs were wrong when the previous call was still queued, so some work "
          "overtook that call and accessed memory that it still needed.");
    }
  }

  void look_for_default_stream(const Experiments& experiments) {
    evidence_.add_coverage("Holding the default stream", !stalls_behind_any_stream_);
    if (stalls_behind_any_stream_ || evidence_.found(Hazard::default_stream)) return;
    const Stream held = default_stream(device_);
    const auto previous = evidence_.outputs_reliable() ? previous_ : PreviousInputs::real;
    // A race that was already found may corrupt the outputs, whichever stream is held.
    const bool races =
        evidence_.found(Hazard::early_work) || evidence_.found(Hazard::unjoined_work);
    Observation seen;
    const auto goes_wrong = [&] {
      seen = experiments.call_while_holding(held, previous);
      return !seen.first_read_correct && (seen.final_read_correct || !races);
    };
    const char* symptom = "The outputs were wrong";
    const bool corrupted =
        evidence_.outputs_reliable() ? evidence_.confirmed(goes_wrong) : goes_wrong();
    if (!corrupted) {
      if (seen.stall == Stall::none && seen.finished) return;
      // Try again, in case the stream was only starved for a moment.
      seen = experiments.call_while_holding(held, PreviousInputs::real);
      if (seen.stall == Stall::none && seen.finished) return;
      symptom = seen.finished ? "The call did not return" : "The current stream did not finish";
    }
    // On a GPU, the gate itself may block a kernel that needs the whole device.
    const Observation control = experiments.call_while_holding(
        experiments.other(), races ? PreviousInputs::real : previous);
    if (!control.is_clean()) {
      return evidence_.add_doubt(
          std::string{symptom} +
          " while the default stream was held, but holding another stream also disturbed the "
          "operation. The audit cannot tell whether it depends on the default stream.");
    }
    const std::string description = std::string{symptom} + " while the default stream was held.";
    if (!corrupted && experiments.may_only_share_a_queue()) {
      return evidence_.add_doubt(description + shared_queue);
    }
    evidence_.add_finding(Hazard::default_stream, description);
  }

  void report_blind_spots(const Experiments& experiments) {
    evidence_.add_limit(
        "Slowing down streams that are hidden inside a library. If you have a handle to such a "
        "stream, name it in side_streams.");
    evidence_.add_limit(
        "Inputs that are not poisoned, outputs that are not read, and the first call.");
    if (experiments.ever_lacked_overlap()) evidence_.add_doubt(no_overlap);
    if (experiments.ever_stalled() && !stalls_ && !evidence_.found(Hazard::default_stream)) {
      evidence_.add_doubt(
          "The call stalled in some experiments only. It blocks intermittently, or it nearly fills "
          "the launch queue.");
    }
  }

  Device device_;
  int calls_;
  bool inputs_on_host_;
  SubjectRunner runner_;
  std::array<Experiments, 2> experiments_;
  Evidence evidence_;
  RaceSearch races_{runner_, experiments_, evidence_};
  PreviousInputs previous_ = PreviousInputs::poisoned;
  bool stalls_ = false;
  bool stalls_behind_any_stream_ = false;
};

std::array<Stream, 2> choose_streams(Device device, const std::vector<Stream>& given) {
  if (given.empty()) return {Stream{device}, Stream{device}};
  const auto fits = [&](const Stream& stream) {
    return stream.device() == device && stream != default_stream(device);
  };
  if (given.size() != 2 || given[0] == given[1] || !std::ranges::all_of(given, fits)) {
    throw Error{
        Cause::misuse,
        "an audit needs two different streams of " + device.name() +
            ", and neither may be the default stream; pass none to let the audit create them"};
  }
  return {given[0], given[1]};
}

// Pending work may point into memory that an exception is about to free.
void drain(Device device) noexcept {
  try {
    synchronize(device);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): keep the first error
  }
}

}  // namespace
}  // namespace streamgauge::auditing

namespace streamgauge {

AuditReport audit(Device device, const AuditSubject& subject, const AuditOptions& options) {
  using namespace std::chrono_literals;
  if (!subject.operation || !subject.write || !subject.read) {
    throw Error{Cause::misuse, "an audit needs an operation, a write and a read; one is missing"};
  }
  if (!(options.patience >= 1ms && options.patience <= 60s)) {
    throw Error{Cause::misuse, "an audit's patience must lie between a millisecond and a minute"};
  }
  if (options.calls < 1) throw Error{Cause::misuse, "an audit's number of calls must be positive"};
  if (const auto reason = device.lacks(Capability::gates)) {
    return {.findings = {},
            .doubts = {"No stream of " + device.name() + " can be held: " + *reason + "."},
            .untested = {"Every experiment, because each needs a gate."}};
  }
  const auto streams = auditing::choose_streams(device, options.streams);
  AuditReport report;
  try {
    auditing::Audit{subject, options, streams, report}.run();
  } catch (const Error& error) {
    auditing::drain(device);
    if (error.cause() != Cause::gate_timeout) throw;
    report.doubts.push_back(std::string{"The audit ended early: "} + error.what() + ".");
    report.untested.emplace_back("The remaining experiments, because the audit ended early.");
  } catch (...) {
    auditing::drain(device);
    throw;
  }
  return report;
}

}  // namespace streamgauge
