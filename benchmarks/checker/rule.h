// The registry of the rules that are linked into the program.
#pragma once

#include <streamgauge/check.h>

#include <span>
#include <string>
#include <vector>

namespace streamgauge::check {

// Throws std::invalid_argument if an id is invalid or is used twice.
void check_ids(std::span<const Rule> rules);

// Returns the rules whose ids match the regular expression. Throws if there are none.
std::vector<Rule> find_rules(const std::string& filter);

}  // namespace streamgauge::check
