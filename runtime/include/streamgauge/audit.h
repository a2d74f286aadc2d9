// Checks whether an operation does its work on the current stream. See docs/reference/audit.md.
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
  host_overwrite,  // the host rewrites memory that a queued copy has yet to read
  stream_race,     // another stream uses memory without waiting for a side stream
};

enum class AuditVerdict { safe, unsafe, inconclusive };

// Returns the name of the enumerator.
std::string_view name(Hazard hazard);
std::string_view name(AuditVerdict verdict);

struct AuditFinding {
  Hazard hazard;
  std::string seen;
  std::string fix;
};

struct AuditReport {
  std::vector<AuditFinding> findings;   // at most one for each hazard, in the order of Hazard
  std::vector<std::string> doubts;      // what the audit could not decide, and why
  std::vector<std::string> tested{};    // the experiments that ran
  std::vector<std::string> untested{};  // the experiments that did not, and the audit's limits

  // Returns unsafe if there is a finding, or else inconclusive if there is a doubt, or else safe.
  AuditVerdict verdict() const noexcept;
  bool safe() const noexcept { return verdict() == AuditVerdict::safe; }
  // Returns the verdict, followed by the findings, the doubts, and what was and was not tested.
  std::string text() const;
};

enum class Inputs { real, poisoned };

// The operation to audit. The audit calls all three functions many times on its own calling thread,
// and sets the current stream first.
struct AuditSubject {
  using Outputs = std::span<const std::byte>;

  std::function<void()> operation;
  // Queues a write of every input on the current stream, and must not block. Poisoned inputs are
  // any values that the operation accepts and that change its outputs. An input that the operation
  // reads on the host during the call is set directly instead.
  std::function<void(Inputs)> write;
  // Queues a copy of the outputs to the host on the current stream, and must not block. Returns the
  // destination, which must stay valid until the next read.
  std::function<Outputs()> read;
};

struct AuditOptions {
  // How long the audit waits, on top of the operation's own time, before it suspects that a call
  // blocks or assumes that other streams have run. A larger value makes the audit slower, but more
  // reliable on a busy machine.
  Duration patience = std::chrono::milliseconds{10};
  // Decides whether the outputs match those of the warm-up. The default compares their bytes.
  std::function<bool(AuditSubject::Outputs expected, AuditSubject::Outputs actual)> same{};
  // Two non-blocking streams for the audit to use. Set this if the library under test keeps stream
  // handles that must stay valid. By default the audit creates its own streams.
  std::vector<Stream> streams{};
  // Streams that the operation uses only through their native handles. The audit discovers all
  // other side streams by itself.
  std::vector<Stream> side_streams{};
  // How many calls are checked for a synchronization that happens only in some of them.
  int calls = 128;
  // Declares that the operation reads all its inputs on the host, so `write` queues no work.
  bool inputs_on_host = false;
};

// Blocks until the audit is done. It gates the default stream at times, so nothing else should use
// the device. If a call waits for one of its gates, it opens that gate. On return, the real inputs
// are written and the device is idle.
// If the subject throws, the audit waits for the device and rethrows. If it only rejects the
// poisoned inputs, that becomes a doubt instead. Throws Error (misuse) if `write` or `read` blocks.
AuditReport audit(Device device, const AuditSubject& subject, const AuditOptions& options = {});

}  // namespace streamgauge
