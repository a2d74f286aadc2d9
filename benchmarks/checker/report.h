// What streamgauge-check prints.
#pragma once

#include <span>
#include <string>

#include "checker/rule.h"
#include "checker/supervisor.h"

namespace streamgauge::check {

std::string as_text(const Findings& findings);
std::string as_json(const Findings& findings);
// A Markdown table, which is also the one in docs/reference/rules.md.
std::string as_table(std::span<const Rule> rules);

}  // namespace streamgauge::check
