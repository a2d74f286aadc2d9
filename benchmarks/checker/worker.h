#pragma once

#include <span>

#include "checker/outcome.h"
#include "checker/rule.h"

namespace streamgauge::check {

// A worker process's life: opens the device, tries the rules in order and reports over the socket.
// Stops after a rule that spoils it. Returns its exit status.
int work(std::span<const Rule> rules, const Settings& settings, int socket);

// Whether stuck work or a broken context may be left, which the next rule must not be blamed for.
inline bool spoils_process(const Rule& rule, const Outcome& outcome) {
  return outcome.status == Status::fail || outcome.status == Status::inconclusive ||
         ((rule.faults || rule.ends_process) && outcome.status != Status::skip);
}

}  // namespace streamgauge::check
