#include <streamgauge/audit.h>

namespace streamgauge {

std::string_view name(Hazard hazard) {
  switch (hazard) {
    case Hazard::early_work: return "early_work";
    case Hazard::blocks_host: return "blocks_host";
    case Hazard::unjoined_work: return "unjoined_work";
    case Hazard::default_stream: break;
  }
  return "default_stream";
}

std::string_view name(AuditVerdict verdict) {
  switch (verdict) {
    case AuditVerdict::safe: return "safe";
    case AuditVerdict::unsafe: return "unsafe";
    case AuditVerdict::inconclusive: break;
  }
  return "inconclusive";
}

AuditVerdict AuditReport::verdict() const noexcept {
  if (!findings.empty()) return AuditVerdict::unsafe;
  return doubts.empty() ? AuditVerdict::safe : AuditVerdict::inconclusive;
}

std::string AuditReport::text() const {
  std::string text{name(verdict())};
  for (const auto& [hazard, seen, fix] : findings) {
    text.append("\n").append(name(hazard)).append(": ").append(seen);
    text.append("\n  Fix: ").append(fix);
  }
  for (const auto& doubt : doubts) text.append("\nnot judged: ").append(doubt);
  if (safe()) {
    text.append(
        "\nnot covered: On back ends other than host, the audit can overlook a missing join if the "
        "operation joins a side stream that it reuses, creates new side streams, or orders its "
        "calls with an event. A forgotten stream, or work after the join, is then found only if it "
        "loses a race.");
  }
  return text;
}

}  // namespace streamgauge
