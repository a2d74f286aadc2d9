// Which experiments to run, and what follows from them.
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
      return "Point every library handle at the current stream on each use, and make a side stream "
             "wait for the current one before it is given work.";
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
    "A free stream did not run while another was held, so faults could hide. On CUDA, set "
    "CUDA_DEVICE_MAX_CONNECTIONS=32 and leave the GPU to the audit.";
constexpr const char* not_deterministic =
    "The operation is not deterministic: equal inputs gave different outputs with nothing held. "
    "Fix its seed, restore its state with the inputs, or compare with a tolerance.";
constexpr const char* queue_full =
    "The call stalled behind the gate, and so did a launch from another thread. Either it waits "
    "with a lock of the driver held, as a pageable copy or a free may, or it only filled the "
    "launch queue. If it stalls on a small problem too, look for the synchronization.";
constexpr const char* shared_queue =
    " An unrelated stream stops it too, so a side stream may only share a hardware queue with the "
    "default one. Check that side streams are non-blocking, and set "
    "CUDA_DEVICE_MAX_CONNECTIONS=32.";

class Audit {
 public:
  Audit(const AuditSubject& subject, const AuditOptions& options,
        const std::array<Stream, 2>& streams, AuditReport& report)
      : device_{streams[0].device()},
        report_{report},
        specimen_{subject, options, streams},
        // Each stream has a turn: a handle may keep the first that it saw, and on a GPU a stray
        // stream may share a hardware queue with one of them.
        turns_{Experiments{specimen_, streams[0], streams[1], options.patience},
               Experiments{specimen_, streams[1], streams[0], options.patience}} {}

  void run() {
    for (const auto step : {&Audit::calibrate, &Audit::control, &Audit::look_for_blocking,
                            &Audit::look_for_unjoined_work, &Audit::look_for_early_work,
                            &Audit::look_for_default_stream, &Audit::own_up_to_blind_spots}) {
      for (const Experiments& turn : turns_) {
        const StreamGuard guard{turn.own()};
        (this->*step)(turn);
      }
    }
    const StreamGuard guard{turns_[0].own()};
    specimen_.saturate(Inputs::real);
    specimen_.write_now(Inputs::real);
  }

 private:
  void calibrate(const Experiments& /*turn*/) {
    if (!specimen_.repeats()) return distrust_outputs(not_deterministic);
    if (!outputs_tell_) return;
    try {
      specimen_.saturate(Inputs::poisoned);
    } catch (const std::exception& error) {
      synchronize(device_);
      return distrust_outputs(std::string{"The operation rejects the poisoned inputs ("} +
                              error.what() + "). Choose others.");
    }
    if (specimen_.reads_right()) {
      return distrust_outputs(
          "Poisoned inputs give the same outputs as real ones, so work that ran too early would "
          "not show. Choose other poison, and read every output.");
    }
    if (leftovers_ == Leftovers::real || specimen_.forgets_poison()) return;
    leftovers_ = Leftovers::real;
    doubt(
        "The outputs depend on the call before: the operation keeps state, or its streams race. "
        "Restore any state with the inputs.");
  }

  void control(const Experiments& turn) {
    const Stall stall = turn.call_held([&] {
      specimen_.write(Inputs::real);
      specimen_.read();
    });
    if (stall != Stall::none) {
      throw Error{Cause::misuse,
                  "the audit's write or read blocked behind a gate; both must only queue work on "
                  "the current stream, and too little to fill its launch queue, so on CUDA make a "
                  "few copies to and from pinned memory"};
    }
    if (!outputs_tell_) return;
    const Sighting seen = turn.late_inputs_ignored();
    if (!seen.overlapped) return distrust_outputs(no_overlap);
    if (seen.right_at_last && seen.stall == Stall::none) {
      doubt(
          "The known-bad control escaped: on the wrong stream the operation still gave the right "
          "outputs. Check that the inputs are written by work on the current stream.");
    }
  }

  void look_for_blocking(const Experiments& turn) {
    const auto call = [&] { specimen_.call(); };
    const auto call_twice = [&] {
      call();
      specimen_.write(Inputs::real);
      call();
    };
    if (stalls_) return;
    const Stall first = turn.call_held(call);
    const Stall stall = first != Stall::none ? first : turn.call_held(call_twice);
    if (stall == Stall::none) return;
    stalls_ = true;
    for (Experiments& each : turns_) each.expect_stalls();
    if (stall == Stall::queue_full) return doubt(queue_full);

    std::string seen = first != Stall::none ? "The call" : "A second call";
    seen += " did not return while the current stream was held.";
    if (turn.beside(turn.other(), Leftovers::real).stall != Stall::none) {
      waits_for_device_ = true;
      seen += " Holding an unrelated stream stops it too, so it waits for the whole device.";
    } else if (!ForkTrace::covers(device_)) {
      seen += " That stream's launch queue was not full, though a side stream's could have been.";
    }
    find(Hazard::blocks_host, seen);
  }

  void look_for_unjoined_work(const Experiments& turn) {
    if (stalls_ || found(Hazard::unjoined_work)) return;
    const auto outruns_its_work = [&] {
      const Sighting seen = turn.late_inputs(leftovers_);
      return !seen.right_at_first && seen.right_at_last;
    };
    if (ForkTrace::covers(device_)) {
      if (!turn.traces_unjoined_work()) return;
      find(Hazard::unjoined_work,
           "Another stream was given work behind a wait for the current one, which never waits "
           "for that work.");
    } else if (confirmed([&] { return !turn.behind_decoy().right_at_first; })) {
      find(Hazard::unjoined_work,
           "The current stream finished, with wrong outputs, while a side stream of the operation "
           "was held.");
    } else if (confirmed(outruns_its_work, /*chances=*/3)) {
      find(Hazard::unjoined_work,
           "The outputs were wrong when the current stream had finished, and right once the whole "
           "device had.");
    }
  }

  void look_for_early_work(const Experiments& turn) {
    if (found(Hazard::early_work)) return;
    const auto goes_wrong = [&](Leftovers leftovers, bool after_a_call) {
      return !turn.late_inputs(leftovers, after_a_call).right_at_last;
    };
    // Without a join, the current stream itself may read what is stale, which is no second fault.
    const auto leftovers = found(Hazard::unjoined_work) ? Leftovers::real : leftovers_;
    if (confirmed([&] { return goes_wrong(leftovers, false); })) {
      find(Hazard::early_work,
           "The outputs came out wrong when the inputs were written behind a gate on the current "
           "stream, so some work ran before what it reads was ready.");
    } else if (leftovers == Leftovers::poisoned && !stalls_ &&
               confirmed([&] { return goes_wrong(leftovers, true); })) {
      find(Hazard::early_work,
           "The outputs came out wrong when the call before was still queued, so some work "
           "overtook that call and touched memory that it had yet to use.");
    }
  }

  void look_for_default_stream(const Experiments& turn) {
    if (waits_for_device_ || found(Hazard::default_stream)) return;
    const Stream held = default_stream(device_);
    const auto leftovers = outputs_tell_ ? leftovers_ : Leftovers::real;
    // A race that is already known may spoil the outputs whatever is held.
    const bool races = found(Hazard::early_work) || found(Hazard::unjoined_work);
    Sighting seen;
    const auto goes_wrong = [&] {
      seen = turn.beside(held, leftovers);
      return !seen.right_at_first && (seen.right_at_last || !races);
    };
    const char* symptom = "The outputs were wrong";
    const bool spoilt = outputs_tell_ ? confirmed(goes_wrong) : goes_wrong();
    if (!spoilt) {
      if (seen.stall == Stall::none && seen.finished) return;
      seen = turn.beside(held, Leftovers::real);  // rules out a moment's starvation
      if (seen.stall == Stall::none && seen.finished) return;
      symptom = seen.finished ? "The call did not return" : "The current stream did not finish";
    }
    // On a GPU, the gate itself may be in the way of a kernel that needs all of it.
    const Sighting control = turn.beside(turn.other(), races ? Leftovers::real : leftovers);
    if (!control.is_clean()) {
      return doubt(std::string{symptom} +
                   " while any other stream was held, so the default "
                   "stream's part cannot be told.");
    }
    const std::string sighting = std::string{symptom} + " while the default stream was held.";
    if (!spoilt && turn.may_only_share_a_queue()) return doubt(sighting + shared_queue);
    find(Hazard::default_stream, sighting);
  }

  void own_up_to_blind_spots(const Experiments& turn) {
    if (turn.ever_lacked_overlap()) doubt(no_overlap);
    if (turn.ever_stalled() && !stalls_ && !found(Hazard::default_stream)) {
      doubt(
          "The call stalled in some experiments only. It blocks now and then, or nearly fills "
          "the launch queue.");
    }
  }

  // Whether wrong outputs keep coming back, while calls without a gate keep giving the right ones.
  bool confirmed(const std::function<bool()>& goes_wrong, int chances = 1) {
    if (!outputs_tell_) return false;
    while (!goes_wrong()) {
      if (--chances == 0) return false;
    }
    for (int tries = 0, sightings = 1; tries < 10; ++tries) {
      if (!specimen_.repeats()) {
        distrust_outputs(not_deterministic);
        return false;
      }
      if (goes_wrong() && ++sightings == 3) return true;
    }
    doubt(
        "The outputs were wrong behind a gate, but too seldom to tell a race from an operation "
        "that is not deterministic.");
    return false;
  }

  bool found(Hazard hazard) const {
    return std::ranges::count(report_.findings, hazard, &AuditFinding::hazard) != 0;
  }
  void find(Hazard hazard, std::string seen) {
    const auto place =
        std::ranges::lower_bound(report_.findings, hazard, {}, &AuditFinding::hazard);
    report_.findings.insert(place, {hazard, std::move(seen), usual_fix(hazard)});
  }
  void doubt(const std::string& why) {
    if (std::ranges::count(report_.doubts, why) == 0) report_.doubts.push_back(why);
  }
  void distrust_outputs(const std::string& why) {
    outputs_tell_ = false;
    doubt(why);
  }

  Device device_;
  AuditReport& report_;
  Specimen specimen_;
  std::array<Experiments, 2> turns_;
  bool outputs_tell_ = true;  // wrong outputs mean a fault, and faults give wrong outputs
  Leftovers leftovers_ = Leftovers::poisoned;
  bool stalls_ = false;
  bool waits_for_device_ = false;
};

std::array<Stream, 2> choose_streams(Device device, const std::vector<Stream>& given) {
  if (given.empty()) return {Stream{device}, Stream{device}};
  const auto fits = [&](const Stream& stream) {
    return stream.device() == device && stream != default_stream(device);
  };
  if (given.size() != 2 || given[0] == given[1] || !std::ranges::all_of(given, fits)) {
    throw Error{Cause::misuse, "an audit needs two different streams of " + device.name() +
                                   ", and not its default one; give none to have them made"};
  }
  return {given[0], given[1]};
}

// Pending work may point into memory that an exception is about to free.
void drain(Device device) noexcept {
  try {
    synchronize(device);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first error says more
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
