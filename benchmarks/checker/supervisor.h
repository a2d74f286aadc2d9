#pragma once

#include <functional>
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

struct Listener {
  std::function<void(const Rule&)> started;
  std::function<void(const Finding&)> finished;
};

// Runs the rules in a worker process, which is restarted after a rule fails, crashes or hangs.
// Throws if the device cannot be used at all. The caller must not have used a device or started a
// thread.
Findings supervise(std::span<const Rule> rules, const Settings& settings, const Listener& listener);

}  // namespace streamgauge::check
