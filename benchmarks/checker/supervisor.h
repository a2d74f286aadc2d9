#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "checker/outcome.h"
#include "checker/rule.h"

namespace streamgauge::check {

struct Finding {
  Rule rule;
  Outcome outcome;
};

struct Findings {
  std::string device;
  std::vector<Finding> rules;
  std::optional<std::string> error;  // An error that occurred outside any rule.
};

// Runs the rules in a worker process, which is restarted after a rule fails, crashes or hangs.
// Throws if the device cannot be used at all. The caller must not have used a device or started a
// thread.
Findings supervise(std::span<const Rule> rules, const Settings& settings);

}  // namespace streamgauge::check
