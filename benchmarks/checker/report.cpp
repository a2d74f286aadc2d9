#include "checker/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>
#include <vector>

namespace streamgauge::check {
namespace {

constexpr std::array statuses{Status::pass, Status::fail, Status::inconclusive, Status::observed,
                              Status::skip};

const char* name(Status status) {
  constexpr std::array names{"pass", "fail", "inconclusive", "observed", "skip"};
  return names.at(static_cast<std::size_t>(status));
}

const char* name(Subject subject) { return subject == Subject::device ? "device" : "runtime"; }

std::string tally(const Findings& findings, Subject subject) {
  std::vector<std::string> counts;
  for (const Status status : statuses) {
    const auto count = std::ranges::count_if(findings.rules, [&](const Finding& finding) {
      return finding.rule.subject == subject && finding.outcome.status == status;
    });
    if (count > 0 || status == Status::fail)
      counts.push_back(fmt::format("{} {}", count, name(status)));
  }
  return fmt::format("{}", fmt::join(counts, ", "));
}

}  // namespace

std::string as_text(const Finding& finding) {
  const auto& [rule, outcome] = finding;
  const auto head = fmt::format("{:<13}{:<28}", name(outcome.status), rule.id);
  if (!needs_attention(outcome.status)) {
    return head + (outcome.detail.empty() ? rule.description : outcome.detail) + '\n';
  }
  auto text = head + rule.description + '\n';
  std::istringstream detail{outcome.detail};
  for (std::string each; std::getline(detail, each);) text += fmt::format("{:13}{}\n", "", each);
  return text + '\n';
}

std::string summary(const Findings& findings) {
  auto text =
      fmt::format("Rules about {}: {}\n", findings.device, tally(findings, Subject::device));
  const auto is_about_runtime = [](const Finding& finding) {
    return finding.rule.subject == Subject::runtime;
  };
  if (std::ranges::any_of(findings.rules, is_about_runtime)) {
    text += fmt::format("Rules about streamgauge's own runtime: {}\n",
                        tally(findings, Subject::runtime));
  }
  std::map<std::string, int> skipped;
  std::vector<std::string> shortened;
  for (const auto& [rule, outcome] : findings.rules) {
    if (outcome.status == Status::skip) ++skipped[outcome.detail];
    if (outcome.detail.ends_with(reached_time_limit)) shortened.push_back(rule.id);
  }
  for (const auto& [reason, count] : skipped)
    text += fmt::format("Skipped {}: {}\n", count, reason);
  if (shortened.empty()) return text;
  return text + fmt::format("Shortened by the time limit, which --thorough extends: {}\n",
                            fmt::join(shortened, ", "));
}

std::string as_json(const Findings& findings) {
  using Json = nlohmann::ordered_json;
  auto checks = Json::array();
  for (const auto& [rule, outcome] : findings.rules) {
    checks.push_back({{"id", rule.id},
                      {"subject", name(rule.subject)},
                      {"status", name(outcome.status)},
                      {"detail", outcome.detail},
                      {"description", rule.description}});
  }
  // A back end's message may be in any encoding.
  return Json{{"device", findings.device}, {"checks", checks}}.dump(
             2, ' ', false, Json::error_handler_t::replace) +
         '\n';
}

std::string as_table(std::span<const Rule> rules) {
  std::string table = "| Rule | Applies to | Description |\n|---|---|---|\n";
  for (const auto& rule : rules) {
    table += fmt::format(
        "| `{}` | {}{} | {} |\n", rule.id,
        rule.only_on.empty() ? name(rule.subject) : fmt::format("`{}` only", rule.only_on),
        rule.faults ? ", opt-in" : "", rule.description);
  }
  return table;
}

}  // namespace streamgauge::check
