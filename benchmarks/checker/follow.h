// The supervisor's side of one worker process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "checker/child.h"
#include "checker/outcome.h"

namespace streamgauge::check {

// A driver can take this long to start on a node with many GPUs.
constexpr std::chrono::seconds start_limit{60};

// Waits until the worker has opened its device, and returns the device's name. Throws otherwise.
std::string await_device(Child& worker, const Settings& settings);

struct RandomProgram {
  std::uint64_t seed = 0;
  int length = 0;
};

struct Followed {
  Outcome outcome;
  // The random program that was running, if the process hung or crashed in one.
  std::optional<RandomProgram> fatal_program{};
};

// Receives messages until the worker's current rule finishes, crashes or hangs.
Followed follow(Child& worker, const Settings& settings);

}  // namespace streamgauge::check
