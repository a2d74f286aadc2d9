// The happens-before order of a program, computed without a device.
#pragma once

#include <bitset>
#include <vector>

#include "semantics/random/program.h"

namespace streamgauge::check::random {

// A set of operations, indexed by position in the program.
using Set = std::bitset<longest_program>;

struct Step {
  // Whether the operation is executed. A synchronize is skipped if it would wait for a gate that
  // the program has not opened yet.
  bool active = true;
  // The objects that the operation uses. Each destroyed object is replaced by a new one.
  int stream = 0;
  int event = 0;
  int gate = 0;  // The position of the operation that closed the gate.
  // The launches and gates that must finish before this launch runs, this query reports completion,
  // or this synchronize returns.
  Set past;
  // The earlier calls that would race with this one, and so must return before it is made. This
  // gives the program a single meaning while all other calls run concurrently.
  Set after;
};

struct Model {
  std::vector<Step> steps;
  int streams = stream_count;  // The number of objects over the whole program.
  int events = event_count;
  Set launches;
  Set gates;
};

struct Capabilities {
  bool gates;
  bool overlap;  // Without overlap, any closed gate may block any synchronize.
};

Model interpret(const Program& program, Capabilities capabilities);

}  // namespace streamgauge::check::random
