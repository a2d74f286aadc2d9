// The output formats of the checker.
#pragma once

#include <span>
#include <string>

#include "checker/rule.h"
#include "checker/supervisor.h"

namespace streamgauge::check {

std::string as_text(const Finding& finding);
// Counts the outcomes, and says which rules were skipped or shortened.
std::string summary(const Findings& findings);
std::string as_json(const Findings& findings);
// Returns a Markdown table. The table in docs/reference/rules.md is generated from it.
std::string as_table(std::span<const Rule> rules);

}  // namespace streamgauge::check
