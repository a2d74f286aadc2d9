// Every rule that is linked in. To add one, write STREAMGAUGE_RULE in a file under semantics/.
#pragma once

#include <streamgauge/device.h>

#include <string>
#include <string_view>
#include <vector>

#include "program/unique_name.h"

namespace streamgauge::check {

class Trial;

enum class Subject {
  device,   // the answer comes from the device or its driver
  runtime,  // the answer comes from streamgauge's own layer
};

struct Rule {
  void (*run)(Trial&);
  std::string id;
  std::string description;  // the listing, the docs and the report all quote it
  Subject subject = Subject::device;
  std::string_view only_on{};  // a back end's name, for a rule that calls its native API
  bool faults = false;         // breaks the device on purpose, so it is opt-in and ends its process
  bool ends_process = false;   // may leave state behind that would fail later rules
  void (*peer)(Device) = nullptr;  // what the second process does, if the rule starts one
};

// Returns true, so that it can initialise a static.
bool add_rule(Rule rule);

// The rules in whose ids the regular expression is found. Throws if there are none.
std::vector<Rule> find_rules(const std::string& filter);

}  // namespace streamgauge::check

// Defines a rule. The body sees its Trial as `t`; further arguments are Rule's later fields.
#define STREAMGAUGE_RULE(name, sentence, ...)                                                   \
  void STREAMGAUGE_UNIQUE(body)(Trial&);                                                        \
  const bool STREAMGAUGE_UNIQUE(added) = add_rule(                                              \
      {.run = STREAMGAUGE_UNIQUE(body), .id = (name), .description = (sentence), __VA_ARGS__}); \
  void STREAMGAUGE_UNIQUE(body)(Trial & t)
