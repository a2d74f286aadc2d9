#include "harness/catalogue.h"

#include <fmt/format.h>
#include <streamgauge/backend/interface.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "harness/cores.h"
#include "program/program.h"

namespace streamgauge::bench {
namespace {

std::vector<CaseSpec>& all_cases() {
  static std::vector<CaseSpec> cases;
  return cases;
}

std::string family(const CaseSpec& spec) { return spec.name.substr(0, spec.name.find('/')); }

}  // namespace

Counters tail_counters() {
  return {{"p50_ns", "ns", "neither"},  // the case's time is judged in its place
          {"p99_ns", "ns", "lower"},
          {"max_ns", "ns", "neither"},
          {"calls", "calls", "neither"}};
}

Counters cpu_counters() { return {{"cpu_ns", "ns", "lower"}, {"process_cpu_ns", "ns", "lower"}}; }

Counters operator+(Counters first, const Counters& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::optional<std::string> CaseSpec::skip(Device device) const {
  if (auto why = unless ? unless(device) : std::nullopt) return why;
  for (const Capability capability : needs) {
    if (auto why = device.lacks(capability)) return why;
  }
  if (const int needed = cores ? cores(device) : 1; needed > usable_cores()) {
    return fmt::format("it needs {} cores, and this process has {}", needed, usable_cores());
  }
  for (const auto& [variable, value] : environment) {
    const char* const actual = std::getenv(variable.c_str());
    if (actual != nullptr && actual == value) continue;
    return fmt::format("it needs the environment {}={}, which `streamgauge run` gives it", variable,
                       value);
  }
  return std::nullopt;
}

std::function<std::optional<std::string>(Device)> only_on_cuda() {
  return [](Device device) -> std::optional<std::string> {
    if (device.backend().has_cuda_streams()) return std::nullopt;
    return "it is written for the cuda back end";
  };
}

bool add_case(CaseSpec spec) {
  auto& cases = all_cases();
  const auto place = std::ranges::upper_bound(cases, family(spec), {}, family);
  cases.insert(place, std::move(spec));
  return true;
}

std::vector<CaseSpec> find_cases(const std::string& filter) {
  return select(all_cases(), &CaseSpec::name, filter, "case");
}

}  // namespace streamgauge::bench
