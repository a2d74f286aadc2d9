#pragma once

#include <streamgauge/audit.h>
#include <streamgauge/submission_hook.h>

#include <array>
#include <cstddef>
#include <limits>
#include <set>
#include <string>
#include <vector>

namespace streamgauge::auditing {

// Runs the audited operation without gates, and knows its correct outputs and normal duration.
// Calls go to the current stream. The methods that synchronize also wait for each piece of work
// that they observe. That gives the outputs of program order, even if the operation has a race.
class SubjectRunner {
 public:
  // An operation that races on hidden streams reads stale values. After this many calls on the same
  // inputs, with the device idle between calls, those stale values are the correct ones.
  static constexpr int calls_to_converge = 3;

  // Warms up the operation on both streams, and stores its outputs as the expected ones.
  SubjectRunner(const AuditSubject& subject, const AuditOptions& options,
                const std::array<Stream, 2>& streams);

  // Calls the operation, and passes its submissions on the audited device to `observer`.
  void call(const SubmissionHook::Function& observer = {}) const;
  // Calls the operation without a hook. A library may behave differently while it reports its work.
  void call_unobserved() const { subject_.operation(); }
  void write(Inputs inputs) const { subject_.write(inputs); }
  AuditSubject::Outputs read() const { return subject_.read(); }
  bool is_correct(AuditSubject::Outputs outputs) const;

  // The remaining methods synchronize the device before they return.
  void write_now(Inputs inputs) const;
  bool reads_correct_outputs() const;
  // Runs the operation until the outputs and all scratch memory hold the results of these inputs.
  void saturate(Inputs inputs) const;
  // Whether several calls in a row give the correct outputs.
  bool is_repeatable() const;
  // Whether the first call after poisoned calls can give the correct outputs.
  bool recovers_from_poison() const;

  // The longest time that a warmed-up call took to return, and to finish on the device.
  Duration host_time() const noexcept { return host_time_; }
  Duration total_time() const noexcept { return total_time_; }

  struct Range {
    std::size_t fewest = std::numeric_limits<std::size_t>::max();
    std::size_t most = 0;
  };
  // What the warmed-up calls have used so far. The default stream is not a side stream.
  Range side_streams_per_call() const noexcept { return side_streams_per_call_; }
  const std::set<std::string>& other_devices() const noexcept { return other_devices_; }

 private:
  void run(Inputs inputs) const;
  void measure_time();

  const AuditSubject& subject_;
  const AuditOptions& options_;
  std::array<Stream, 2> streams_;
  Device device_;
  std::vector<std::byte> expected_;
  Duration host_time_{};
  Duration total_time_{};
  mutable bool waits_for_each_piece_ = true;
  mutable Range side_streams_per_call_;
  mutable std::set<std::string> other_devices_;
};

}  // namespace streamgauge::auditing
