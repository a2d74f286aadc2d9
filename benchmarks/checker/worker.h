#pragma once

#include <span>

#include "checker/outcome.h"
#include "checker/rule.h"

namespace streamgauge::check {

// The body of a worker process. It opens the device, runs the rules in order and reports over the
// socket. It stops after a rule that needs a restart, and returns its exit status.
int work(std::span<const Rule> rules, const Settings& settings, int socket);

// Returns whether the rule may have left stuck work or a broken context, which would make the next
// rule fail.
inline bool needs_restart(const Rule& rule, const Outcome& outcome) {
  return needs_attention(outcome.status) ||
         ((rule.faults || rule.ends_process) && outcome.status != Status::skip);
}

}  // namespace streamgauge::check
