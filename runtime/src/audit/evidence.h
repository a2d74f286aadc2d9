#pragma once

#include <streamgauge/audit.h>

#include <functional>
#include <string>

#include "subject_runner.h"

namespace streamgauge::auditing {

// Collects an audit's conclusions in its report, and decides whether wrong outputs prove a fault.
class Evidence {
 public:
  Evidence(SubjectRunner& runner, AuditReport& report) : runner_{runner}, report_{report} {}

  bool found(Hazard hazard) const;
  bool found_any() const noexcept { return !report_.findings.empty(); }
  void add_finding(Hazard hazard, std::string seen);
  void add_doubt(const std::string& why);
  // Lists an experiment as tested, or as skipped because of an earlier finding or doubt.
  void add_coverage(const std::string& experiment, bool ran);
  void add_limit(const std::string& limit);

  // Whether the outputs are wrong if and only if an experiment has exposed a new fault.
  bool outputs_reliable() const noexcept { return outputs_reliable_; }
  void distrust_outputs(const std::string& why);
  // Whether several calls without a gate give correct outputs. If not, it distrusts the outputs.
  bool check_repeatable();
  // Whether the outputs are wrong repeatedly, while calls without a gate keep giving correct ones.
  bool confirmed(const std::function<bool()>& goes_wrong, int attempts = 1);

 private:
  SubjectRunner& runner_;
  AuditReport& report_;
  bool outputs_reliable_ = true;
};

}  // namespace streamgauge::auditing
