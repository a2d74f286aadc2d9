#pragma once

#include <streamgauge/audit.h>

#include <array>
#include <cstddef>
#include <vector>

namespace streamgauge::auditing {

// The subject, and what it does when nothing holds it up. Calls go to the current stream.
class Specimen {
 public:
  // With the device drained between calls, an operation that races with itself finds stale values
  // that are right after this many calls on the same inputs.
  static constexpr int calls_to_converge = 3;

  // Warms the operation up on both streams, and takes its outputs for the right ones.
  Specimen(const AuditSubject& subject, const AuditOptions& options,
           const std::array<Stream, 2>& streams);

  void call() const { subject_.operation(); }
  void write(Inputs inputs) const { subject_.write(inputs); }
  AuditSubject::Outputs read() const { return subject_.read(); }
  bool is_right(AuditSubject::Outputs outputs) const;

  // The rest drain the device before they return.
  void write_now(Inputs inputs) const;
  bool reads_right() const;
  // Leaves in the outputs, and in all scratch memory, what those inputs lead to.
  void saturate(Inputs inputs) const;
  // Whether several calls in a row give the right outputs.
  bool repeats();
  // Whether the first call after poisoned ones can give them.
  bool forgets_poison() const;

  // The longest that a warm call took to return, and to finish.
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
