#pragma once

#include <streamgauge/device.h>

#include <chrono>
#include <optional>
#include <string>

#include "semantics/random/model.h"
#include "semantics/random/program.h"

namespace streamgauge::check::random {

// Messages name an operation by its position in the program, as in "#3".
struct Violation {
  std::string expected;
  std::string happened;
  bool stall = false;  // A gate timed out, which makes all other observations invalid.
};

// Runs the program on its threads, and checks each observation against the model.
std::optional<Violation> execute(const Program& program, const Model& model, Device device,
                                 std::chrono::nanoseconds patience);

}  // namespace streamgauge::check::random
