#pragma once

#include <streamgauge/audit.h>

#include <array>
#include <cstddef>
#include <vector>

namespace streamgauge::auditing {

// Runs the audited operation without gates, and knows its correct outputs and normal duration.
// Calls go to the current stream.
class SubjectRunner {
 public:
  // An operation that races with itself reads stale values. After this many calls on the same
  // inputs, with the device idle between calls, those stale values are the correct ones.
  static constexpr int calls_to_converge = 3;

  // Warms up the operation on both streams, and stores its outputs as the expected ones.
  SubjectRunner(const AuditSubject& subject, const AuditOptions& options,
                const std::array<Stream, 2>& streams);

  void call() const { subject_.operation(); }
  void write(Inputs inputs) const { subject_.write(inputs); }
  AuditSubject::Outputs read() const { return subject_.read(); }
  bool is_correct(AuditSubject::Outputs outputs) const;

  // The remaining methods synchronize the device before they return.
  void write_now(Inputs inputs) const;
  bool reads_correct_outputs() const;
  // Runs the operation until the outputs and all scratch memory hold the results of these inputs.
  void saturate(Inputs inputs) const;
  // Whether several calls in a row give the correct outputs.
  bool is_repeatable();
  // Whether the first call after poisoned calls can give the correct outputs.
  bool recovers_from_poison() const;

  // The longest time that a warmed-up call took to return, and to finish on the device.
  Duration host_time() const noexcept { return host_time_; }
  Duration total_time() const noexcept { return total_time_; }

 private:
  void run(Inputs inputs) const;

  const AuditSubject& subject_;
  const AuditOptions& options_;
  Device device_;
  std::vector<std::byte> expected_;
  Duration host_time_{};
  Duration total_time_{};
};

}  // namespace streamgauge::auditing
