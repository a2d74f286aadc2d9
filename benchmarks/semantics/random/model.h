// What a program means, worked out without a device.
#pragma once

#include <bitset>
#include <vector>

#include "semantics/random/program.h"

namespace streamgauge::check::random {

// Operations, by their place in the program.
using Set = std::bitset<longest_program>;

struct Step {
  // Whether it is carried out. A synchronize is left out if it would wait for a gate that the
  // program has yet to open.
  bool active = true;
  // Which objects its numbers stand for. Each destroy brings in a new one.
  int stream = 0;
  int event = 0;
  int gate = 0;  // the place of the `shut`
  // The launches and gates that happen before it: before a launch runs, or before a query may say
  // done or a synchronize return.
  Set past;
  // The calls that must have returned before it is made. Those are the earlier ones that it would
  // race with, so that the program has one meaning while the rest run at the same time.
  Set after;
};

struct Model {
  std::vector<Step> steps;
  int streams = stream_count;  // objects, over the whole program
  int events = event_count;
  Set launches;
  Set gates;
};

struct Abilities {
  bool gates;
  bool overlap;  // without it, any shut gate may hold up any synchronize
};

Model interpret(const Program& program, Abilities abilities);

}  // namespace streamgauge::check::random
