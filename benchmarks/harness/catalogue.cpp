#include "harness/catalogue.h"

#include <fmt/format.h>
#include <streamgauge/backend/interface.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "harness/cores.h"
#include "program/program.h"

namespace streamgauge::bench {
namespace {

std::vector<CaseSpec>& all_declarations() {
  static std::vector<CaseSpec> declarations;
  return declarations;
}

std::string family(const CaseSpec& spec) { return spec.name.substr(0, spec.name.find('/')); }

// Result readers remove these parts from a name, because Google Benchmark appends them.
bool is_reserved(std::string_view part) {
  constexpr std::array<std::string_view, 7> reserved{"iterations",      "repeats",     "min_time",
                                                     "min_warmup_time", "manual_time", "real_time",
                                                     "process_time"};
  return std::ranges::count(reserved, part.substr(0, part.find(':'))) > 0;
}

void check_case(const CaseSpec& spec) {
  const auto refuse = [&](const std::string& problem) {
    throw std::invalid_argument{fmt::format("the case '{}' {}", spec.name, problem)};
  };
  if (spec.name.find('{') != std::string::npos) {
    refuse("has a placeholder that names no axis; declare the axis in .axes, or correct the name");
  }
  require_valid_name("case", spec.name);
  std::istringstream parts{spec.name.substr(family(spec).size())};
  for (std::string part; std::getline(parts, part, '/');) {
    if (!is_reserved(part)) continue;
    refuse(fmt::format("contains '{}', which Google Benchmark reserves; rename it", part));
  }
  if (!spec.run) refuse("has no body; set CaseSpec::run");
  for (const auto& [name, unit, better] : spec.counters) {
    if (better == "lower" || better == "higher" || better == "zero" || better == "neither")
      continue;
    refuse(fmt::format(
        "says that '{}' is better for its counter '{}'; use lower, higher, zero or neither", better,
        name));
  }
}

}  // namespace

Counters tail_counters() {
  return {{"p50_ns", "ns", "neither"},  // The case's time is compared instead.
          {"p99_ns", "ns", "lower"},
          {"max_ns", "ns", "neither"},
          {"calls", "calls", "neither"}};
}

Counters cpu_counters() { return {{"cpu_ns", "ns", "lower"}, {"process_cpu_ns", "ns", "lower"}}; }

Counters operator+(Counters first, const Counters& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::optional<std::string> why_skipped(const CaseSpec& spec, Device device) {
  if (auto why = spec.skip_if ? spec.skip_if(device) : std::nullopt) return why;
  for (const Capability capability : spec.needs) {
    if (auto why = device.lacks(capability)) return why;
  }
  if (const int needed = spec.min_cores ? spec.min_cores(device) : 1; needed > usable_cores()) {
    return fmt::format("it needs {} cores, and this process has {}", needed, usable_cores());
  }
  for (const auto& [variable, value] : spec.environment) {
    const char* const actual = std::getenv(variable.c_str());
    if (actual != nullptr && actual == value) continue;
    return fmt::format("it needs the environment variable {}={}, which `streamgauge run` sets",
                       variable, value);
  }
  return std::nullopt;
}

std::optional<std::string> is_not_cuda(Device device) {
  if (device.backend().has_cuda_streams()) return std::nullopt;
  return "it needs the cuda back end";
}

std::vector<CaseSpec> make_catalogue(const std::vector<CaseSpec>& declarations) {
  std::vector<CaseSpec> cases;
  std::set<std::string> names;
  for (const CaseSpec& declaration : declarations) {
    for (CaseSpec& spec : expand_axes(declaration)) {
      check_case(spec);
      if (!names.insert(spec.name).second) {
        throw std::invalid_argument{
            fmt::format("two cases are named '{}'; rename one of them", spec.name)};
      }
      const auto place = std::ranges::upper_bound(cases, family(spec), {}, family);
      cases.insert(place, std::move(spec));
    }
  }
  return cases;
}

// An exception before `main` would abort the program, so declarations are checked later.
bool add_case(CaseSpec declaration) {
  all_declarations().push_back(std::move(declaration));
  return true;
}

std::vector<CaseSpec> find_cases(const std::string& filter) {
  static const auto cases = make_catalogue(all_declarations());
  return select(cases, &CaseSpec::name, filter, "case");
}

}  // namespace streamgauge::bench
