#include "checker/rule.h"

#include <utility>

#include "program/program.h"

namespace streamgauge::check {
namespace {

std::vector<Rule>& all_rules() {
  static std::vector<Rule> rules;
  return rules;
}

}  // namespace

bool add_rule(Rule rule) {
  all_rules().push_back(std::move(rule));
  return true;
}

std::vector<Rule> find_rules(const std::string& filter) {
  return bench::select(all_rules(), &Rule::id, filter, "rule");
}

}  // namespace streamgauge::check
