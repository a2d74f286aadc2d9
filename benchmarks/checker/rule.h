// The registry of rules. To add one, write STREAMGAUGE_RULE in a file under semantics/.
#pragma once

#include <streamgauge/device.h>

#include <string>
#include <string_view>
#include <vector>

#include "program/unique_name.h"

namespace streamgauge::check {

class Trial;

enum class Subject {
  device,   // The rule tests the device or its driver.
  runtime,  // The rule tests streamgauge's own runtime.
};

struct Rule {
  void (*run)(Trial&);
  std::string id;
  std::string description;  // Shown in the listing, the manual and the report.
  Subject subject = Subject::device;
  std::string_view only_on{};      // The back end whose native API the rule calls, if any.
  bool faults = false;             // Causes a device fault, so it is opt-in and ends its process.
  bool ends_process = false;       // May leave state behind that would fail later rules.
  void (*peer)(Device) = nullptr;  // The body of the second process, if the rule starts one.
};

// Returns true, so that it can initialise a static.
bool add_rule(Rule rule);

// Returns the rules whose ids match the regular expression. Throws if there are none.
std::vector<Rule> find_rules(const std::string& filter);

}  // namespace streamgauge::check

// Defines a rule. The body receives its Trial as `t`. Further arguments set other fields of Rule.
#define STREAMGAUGE_RULE(name, sentence, ...)                                                   \
  void STREAMGAUGE_UNIQUE(body)(Trial&);                                                        \
  const bool STREAMGAUGE_UNIQUE(added) = add_rule(                                              \
      {.run = STREAMGAUGE_UNIQUE(body), .id = (name), .description = (sentence), __VA_ARGS__}); \
  void STREAMGAUGE_UNIQUE(body)(Trial & t)
