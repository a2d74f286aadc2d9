#include "harness/catalogue.h"

#include <fmt/format.h>
#include <streamgauge/backend/interface.h>

#include <algorithm>
#include <cstddef>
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

std::string placeholder(const Axis& axis) { return '{' + axis.name + '}'; }

void fill_in(std::string& pattern, const Axis& axis, const std::string& text) {
  const std::string key = placeholder(axis);
  for (auto at = pattern.find(key); at != std::string::npos;
       at = pattern.find(key, at + text.size())) {
    pattern.replace(at, key.size(), text);
  }
}

// Returns a copy of `spec` in which the axis at `index` has only this value.
CaseSpec with_value(CaseSpec spec, std::size_t index, AxisValue value) {
  Axis& axis = spec.axes[index];
  value.label += axis.suffix;
  if (!axis.noun.empty()) value.text += ' ' + axis.noun + (value.number == 1 ? "" : "s");
  fill_in(spec.name, axis, value.label);
  fill_in(spec.description, axis, value.text);
  if (!value.number) fill_in(spec.name_template, axis, value.label);
  axis.values = {std::move(value)};
  return spec;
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

std::optional<std::string> CaseSpec::skip(Device device) const {
  if (auto why = skip_if ? skip_if(device) : std::nullopt) return why;
  for (const Capability capability : needs) {
    if (auto why = device.lacks(capability)) return why;
  }
  if (const int needed = min_cores ? min_cores(device) : 1; needed > usable_cores()) {
    return fmt::format("it needs {} cores, and this process has {}", needed, usable_cores());
  }
  for (const auto& [variable, value] : environment) {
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

std::vector<CaseSpec> expand_axes(CaseSpec declaration) {
  for (const Axis& axis : declaration.axes) {
    if (declaration.name.find(placeholder(axis)) != std::string::npos) continue;
    declaration.name += fmt::format("/{}:{}", axis.name, placeholder(axis));
  }
  declaration.name_template = declaration.name;

  std::vector cases{declaration};
  for (std::size_t index = 0; index < declaration.axes.size(); ++index) {
    for (const CaseSpec& partial : std::exchange(cases, {})) {
      for (const AxisValue& value : partial.axes[index].values) {
        cases.push_back(with_value(partial, index, value));
      }
    }
  }
  if (declaration.configure) std::ranges::for_each(cases, declaration.configure);
  return cases;
}

bool add_case(CaseSpec declaration) {
  auto& cases = all_cases();
  for (CaseSpec& spec : expand_axes(std::move(declaration))) {
    const auto place = std::ranges::upper_bound(cases, family(spec), {}, family);
    cases.insert(place, std::move(spec));
  }
  return true;
}

std::vector<CaseSpec> find_cases(const std::string& filter) {
  return select(all_cases(), &CaseSpec::name, filter, "case");
}

}  // namespace streamgauge::bench
