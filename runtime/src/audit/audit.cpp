// Decides which experiments to run, and draws conclusions from them.
#include <streamgauge/audit.h>
#include <streamgauge/error.h>
#include <streamgauge/guard.h>

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "experiments.h"
#include "forks.h"
#include "subject_runner.h"

namespace streamgauge::auditing {
namespace {

const char* usual_fix(Hazard hazard) {
  switch (hazard) {
    case Hazard::early_work:
      return "Point every library handle at the current stream on each use, and make each side "
             "stream wait for the current stream before you submit work to it.";
    case Hazard::blocks_host:
      return "Remove the synchronization. Look for a value that is read on the host, a copy to or "
             "from pageable memory, and memory that is allocated or freed without a cache.";
    case Hazard::unjoined_work:
      return "Before returning, make the current stream wait for every side stream.";
    case Hazard::default_stream: break;
  }
  return "Pass the current stream to every launch, copy, fill and library handle, and create side "
         "streams as non-blocking.";
}

constexpr const char* no_overlap =
    "An independent stream did not run while another was held, so the audit could miss faults. On "
    "CUDA, set CUDA_DEVICE_MAX_CONNECTIONS=32 and run nothing else on the GPU.";
constexpr const char* not_deterministic =
    "The operation is not deterministic: equal inputs gave different outputs without any gate. "
    "Fix its seed, restore its state with the inputs, or compare with a tolerance.";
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
        report_{report},
        runner_{subject, options, streams},
        // The experiments run once on each stream. A library handle may keep the first stream that
        // it saw, and on a GPU a stray stream may share a hardware queue with one of the two.
        experiments_{Experiments{runner_, streams[0], streams[1], options.patience},
                     Experiments{runner_, streams[1], streams[0], options.patience}} {}

  void run() {
    for (const auto step : {&Audit::calibrate, &Audit::control, &Audit::look_for_blocking,
                            &Audit::look_for_unjoined_work, &Audit::look_for_early_work,
                            &Audit::look_for_default_stream, &Audit::report_blind_spots}) {
      for (const Experiments& experiments : experiments_) {
        const StreamGuard guard{experiments.own()};
        (this->*step)(experiments);
      }
    }
    const StreamGuard guard{experiments_[0].own()};
    runner_.saturate(Inputs::real);
    runner_.write_now(Inputs::real);
  }

 private:
  void calibrate(const Experiments& /*experiments*/) {
    if (!runner_.is_repeatable()) return distrust_outputs(not_deterministic);
    if (!outputs_reliable_) return;
    try {
      runner_.saturate(Inputs::poisoned);
    } catch (const std::exception& error) {
      synchronize(device_);
      return distrust_outputs(std::string{"The operation rejects the poisoned inputs ("} +
                              error.what() + "). Choose different poisoned inputs.");
    }
    if (runner_.reads_correct_outputs()) {
      return distrust_outputs(
          "Poisoned inputs give the same outputs as real ones, so work that ran too early would go "
          "unnoticed. Choose different poisoned inputs, and read every output.");
    }
    if (previous_ == PreviousInputs::real || runner_.recovers_from_poison()) return;
    previous_ = PreviousInputs::real;
    add_doubt(
        "The outputs depend on the previous call: the operation keeps state, or its streams race. "
        "Restore any state with the inputs.");
  }

  void control(const Experiments& experiments) {
    const Stall stall = experiments.call_held([&] {
      runner_.write(Inputs::real);
      runner_.read();
    });
    if (stall != Stall::none) {
      throw Error{Cause::misuse,
                  "the audit's write or read blocked behind a gate; both must only queue work on "
                  "the current stream, and must not fill its launch queue; on CUDA, use a few "
                  "copies to and from pinned memory"};
    }
    if (!outputs_reliable_) return;
    const Observation seen = experiments.late_inputs_on_wrong_stream();
    if (!seen.overlapped) return distrust_outputs(no_overlap);
    if (seen.final_read_correct && seen.stall == Stall::none) {
      add_doubt(
          "The audit missed a deliberate fault: the operation gave correct outputs even on the "
          "wrong stream. Check that the inputs are written by work on the current stream.");
    }
  }

  void look_for_blocking(const Experiments& experiments) {
    const auto call = [&] { runner_.call(); };
    const auto call_twice = [&] {
      call();
      runner_.write(Inputs::real);
      call();
    };
    if (stalls_) return;
    const Stall first = experiments.call_held(call);
    const Stall stall = first != Stall::none ? first : experiments.call_held(call_twice);
    if (stall == Stall::none) return;
    stalls_ = true;
    for (Experiments& each : experiments_) each.expect_stalls();
    if (stall == Stall::queue_full) return add_doubt(queue_full);

    std::string seen = first != Stall::none ? "The call" : "A second call";
    seen += " did not return while the current stream was held.";
    if (experiments.call_while_holding(experiments.other(), PreviousInputs::real).stall !=
        Stall::none) {
      waits_for_device_ = true;
      seen += " Holding an unrelated stream also blocks it, so it waits for the whole device.";
    } else if (!ForkTrace::covers(device_)) {
      seen += " That stream's launch queue was not full, though a side stream's could have been.";
    }
    add_finding(Hazard::blocks_host, seen);
  }

  void look_for_unjoined_work(const Experiments& experiments) {
    if (stalls_ || found(Hazard::unjoined_work)) return;
    const auto finishes_before_its_work = [&] {
      const Observation seen = experiments.late_inputs(previous_);
      return !seen.first_read_correct && seen.final_read_correct;
    };
    if (ForkTrace::covers(device_)) {
      if (!experiments.traces_unjoined_work()) return;
      add_finding(Hazard::unjoined_work,
                  "A side stream waited for the current stream and then received work, but the "
                  "current stream never waits for that work.");
    } else if (confirmed(
                   [&] { return !experiments.call_with_side_streams_held().first_read_correct; })) {
      add_finding(
          Hazard::unjoined_work,
          "The current stream finished, with wrong outputs, while a side stream of the operation "
          "was held.");
    } else if (confirmed(finishes_before_its_work, /*attempts=*/3)) {
      add_finding(Hazard::unjoined_work,
                  "The outputs were wrong when the current stream had finished, and correct once "
                  "the whole device had finished.");
    }
  }

  void look_for_early_work(const Experiments& experiments) {
    if (found(Hazard::early_work)) return;
    const auto goes_wrong = [&](PreviousInputs previous, bool after_a_call) {
      return !experiments.late_inputs(previous, after_a_call).final_read_correct;
    };
    // Without a join, the current stream itself may read stale data. That is not a second fault.
    const auto previous = found(Hazard::unjoined_work) ? PreviousInputs::real : previous_;
    if (confirmed([&] { return goes_wrong(previous, false); })) {
      add_finding(
          Hazard::early_work,
          "The outputs were wrong when the inputs were written behind a gate on the current "
          "stream, so some work ran before its inputs were ready.");
    } else if (previous == PreviousInputs::poisoned && !stalls_ &&
               confirmed([&] { return goes_wrong(previous, true); })) {
      add_finding(Hazard::early_work,
                  "The outputs were wrong when the previous call was still queued, so some work "
                  "overtook that call and accessed memory that it still needed.");
    }
  }

  void look_for_default_stream(const Experiments& experiments) {
    if (waits_for_device_ || found(Hazard::default_stream)) return;
    const Stream held = default_stream(device_);
    const auto previous = outputs_reliable_ ? previous_ : PreviousInputs::real;
    // A race that was already found may corrupt the outputs, whichever stream is held.
    const bool races = found(Hazard::early_work) || found(Hazard::unjoined_work);
    Observation seen;
    const auto goes_wrong = [&] {
      seen = experiments.call_while_holding(held, previous);
      return !seen.first_read_correct && (seen.final_read_correct || !races);
    };
    const char* symptom = "The outputs were wrong";
    const bool corrupted = outputs_reliable_ ? confirmed(goes_wrong) : goes_wrong();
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
      return add_doubt(
          std::string{symptom} +
          " while the default stream was held, but holding another stream also disturbed the "
          "operation. The audit cannot tell whether it depends on the default stream.");
    }
    const std::string description = std::string{symptom} + " while the default stream was held.";
    if (!corrupted && experiments.may_only_share_a_queue()) {
      return add_doubt(description + shared_queue);
    }
    add_finding(Hazard::default_stream, description);
  }

  void report_blind_spots(const Experiments& experiments) {
    if (experiments.ever_lacked_overlap()) add_doubt(no_overlap);
    if (experiments.ever_stalled() && !stalls_ && !found(Hazard::default_stream)) {
      add_doubt(
          "The call stalled in some experiments only. It blocks intermittently, or it nearly fills "
          "the launch queue.");
    }
  }

  // Whether the outputs are wrong repeatedly, while calls without a gate keep giving correct ones.
  bool confirmed(const std::function<bool()>& goes_wrong, int attempts = 1) {
    if (!outputs_reliable_) return false;
    while (!goes_wrong()) {
      if (--attempts == 0) return false;
    }
    for (int tries = 0, occurrences = 1; tries < 10; ++tries) {
      if (!runner_.is_repeatable()) {
        distrust_outputs(not_deterministic);
        return false;
      }
      if (goes_wrong() && ++occurrences == 3) return true;
    }
    add_doubt(
        "The outputs were wrong behind a gate, but too rarely to distinguish a race from an "
        "operation that is not deterministic.");
    return false;
  }

  bool found(Hazard hazard) const {
    return std::ranges::count(report_.findings, hazard, &AuditFinding::hazard) != 0;
  }
  void add_finding(Hazard hazard, std::string seen) {
    const auto place =
        std::ranges::lower_bound(report_.findings, hazard, {}, &AuditFinding::hazard);
    report_.findings.insert(place, {hazard, std::move(seen), usual_fix(hazard)});
  }
  void add_doubt(const std::string& why) {
    if (std::ranges::count(report_.doubts, why) == 0) report_.doubts.push_back(why);
  }
  void distrust_outputs(const std::string& why) {
    outputs_reliable_ = false;
    add_doubt(why);
  }

  Device device_;
  AuditReport& report_;
  SubjectRunner runner_;
  std::array<Experiments, 2> experiments_;
  bool outputs_reliable_ = true;  // the outputs are wrong if and only if there is a fault
  PreviousInputs previous_ = PreviousInputs::poisoned;
  bool stalls_ = false;
  bool waits_for_device_ = false;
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
  if (const auto reason = device.lacks(Capability::gates)) {
    return {{}, {"No stream of " + device.name() + " can be held: " + *reason + "."}};
  }
  const auto streams = auditing::choose_streams(device, options.streams);
  AuditReport report;
  try {
    auditing::Audit{subject, options, streams, report}.run();
  } catch (const Error& error) {
    auditing::drain(device);
    if (error.cause() != Cause::gate_timeout) throw;
    report.doubts.push_back(std::string{"The audit ended early: "} + error.what() + ".");
  } catch (...) {
    auditing::drain(device);
    throw;
  }
  return report;
}

}  // namespace streamgauge
