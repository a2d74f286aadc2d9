#include "checker/rule.h"

#include <set>
#include <stdexcept>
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

void check_ids(std::span<const Rule> rules) {
  std::set<std::string> ids;
  for (const Rule& rule : rules) {
    bench::require_valid_name("rule", rule.id);
    if (ids.insert(rule.id).second) continue;
    throw std::invalid_argument{"two rules are named '" + rule.id + "'; rename one of them"};
  }
}

std::vector<Rule> find_rules(const std::string& filter) {
  check_ids(all_rules());
  return bench::select(all_rules(), &Rule::id, filter, "rule");
}

}  // namespace streamgauge::check
