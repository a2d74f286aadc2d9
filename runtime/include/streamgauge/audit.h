// Finds out whether an operation keeps to the current stream. See docs/reference/audit.md.
#pragma once

#include <streamgauge/device.h>
#include <streamgauge/options.h>
#include <streamgauge/stream.h>

#include <chrono>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace streamgauge {

enum class Hazard {
  early_work,      // work runs on another stream before its inputs are ready
  blocks_host,     // the call waits for the device
  unjoined_work,   // it forks work that the current stream never waits for
  default_stream,  // it depends on the default stream
};

enum class AuditVerdict { safe, unsafe, inconclusive };

// The enumerator's name.
std::string_view name(Hazard hazard);
std::string_view name(AuditVerdict verdict);

struct AuditFinding {
  Hazard hazard;
  std::string seen;
  std::string fix;
};

struct AuditReport {
  std::vector<AuditFinding> findings;  // at most one for each hazard, in their order
  std::vector<std::string> doubts;     // what could not be judged, and why

  // Unsafe with any finding, and otherwise inconclusive with any doubt.
  AuditVerdict verdict() const noexcept;
  bool safe() const noexcept { return verdict() == AuditVerdict::safe; }
  // The verdict, and a paragraph for each finding and doubt.
  std::string text() const;
};

enum class Inputs { real, poisoned };

// All three are called many times, on the thread that audits, with a stream current.
struct AuditSubject {
  using Outputs = std::span<const std::byte>;

  std::function<void()> operation;
  // Queues on the current stream, without blocking, a write of every input. Poisoned inputs are any
  // that the operation can take and that change its outputs.
  std::function<void(Inputs)> write;
  // Queues on the current stream, without blocking, a copy of the outputs to the host, and returns
  // where they will be. That memory must last until the next read.
  std::function<Outputs()> read;
};

struct AuditOptions {
  // What the audit adds to the operation's own time before it suspects the call of blocking, or
  // takes the other streams to have run. More is slower, and surer on a crowded machine.
  Duration patience = std::chrono::milliseconds{10};
  // Whether outputs count as those of the warm-up. By default their bytes must be equal.
  std::function<bool(AuditSubject::Outputs expected, AuditSubject::Outputs actual)> same{};
  // Two non-blocking streams, for a library that must not see its streams destroyed. By default the
  // audit makes its own.
  std::vector<Stream> streams{};
};

// Blocks, and holds the default stream for a while, so nothing else should use the device. It opens
// its gates if a call waits for them, and ends with the real inputs written and the device drained.
// Passes on what the subject throws, once the device has drained, except over poisoned inputs.
// Throws Error (misuse) if `write` or `read` blocks.
AuditReport audit(Device device, const AuditSubject& subject, const AuditOptions& options = {});

}  // namespace streamgauge
