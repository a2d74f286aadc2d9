#include <streamgauge/audit.h>

namespace streamgauge {

std::string_view name(Hazard hazard) {
  switch (hazard) {
    case Hazard::early_work: return "early_work";
    case Hazard::blocks_host: return "blocks_host";
    case Hazard::unjoined_work: return "unjoined_work";
    case Hazard::host_overwrite: return "host_overwrite";
    case Hazard::stream_race: return "stream_race";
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
  for (const auto& each : tested) text.append("\ntested: ").append(each);
  for (const auto& each : untested) text.append("\nnot tested: ").append(each);
  return text;
}

}  // namespace streamgauge
