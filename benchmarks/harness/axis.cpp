// Axes are the parameters of a case. One declaration generates a case for each combination of them.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <streamgauge/bench.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstddef>
#include <set>
#include <stdexcept>
#include <utility>

#include "harness/catalogue.h"

namespace streamgauge::bench {
namespace {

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

void check_axes(const CaseSpec& declaration) {
  std::set<std::string> names;
  for (const Axis& axis : declaration.axes) {
    const auto refuse = [&](const std::string& problem) {
      throw std::invalid_argument{
          fmt::format("the axis '{}' of the case '{}' {}", axis.name, declaration.name, problem)};
    };
    const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (axis.name.empty() || !std::ranges::all_of(axis.name, is_word)) {
      refuse("has an invalid name; use letters, digits and underscores");
    }
    if (!names.insert(axis.name).second) refuse("is declared twice; remove or rename one of them");
    if (axis.values.empty()) refuse("has no values; give it at least one");
    std::set<std::string> labels;
    for (const AxisValue& value : axis.values) {
      if (labels.insert(value.label).second) continue;
      refuse(fmt::format("has the value {} twice; remove one of them", value.label));
    }
  }
}

}  // namespace

AxisValue::AxisValue(std::chrono::nanoseconds duration)
    : number{duration.count()}, unit{"ns"}, payload{duration} {
  // Use the largest unit in which the duration is a whole number.
  constexpr std::array units{"ns", "us", "ms", "s"};
  std::int64_t count = duration.count();
  std::size_t index = 0;
  for (; index + 1 < units.size() && count % 1000 == 0; ++index) count /= 1000;
  label = std::to_string(count) + units[index];
  text = std::to_string(count) + ' ' + units[index];
}

AxisValue::AxisValue(std::string name, std::string phrase, std::any object)
    : label{std::move(name)}, text{std::move(phrase)}, payload{std::move(object)} {}

const AxisValue& CaseSpec::value_of(const std::string& axis_name) const {
  const auto found = std::ranges::find(axes, axis_name, &Axis::name);
  if (found != axes.end()) return found->values.at(0);
  std::vector<std::string> names(axes.size());
  std::ranges::transform(axes, names.begin(), &Axis::name);
  throw std::logic_error{fmt::format(
      "the case has no axis '{}'; {}", axis_name,
      names.empty() ? "declare it in .axes" : fmt::format("it has {}", fmt::join(names, ", ")))};
}

void CaseSpec::throw_wrong_type(const std::string& axis_name) const {
  throw std::logic_error{fmt::format(
      "the value {} of the axis '{}' does not fit the requested type; give axis<TYPE> the type of "
      "the value, which is std::string for a plain name",
      value_of(axis_name).label, axis_name)};
}

std::vector<CaseSpec> expand_axes(CaseSpec declaration) {
  check_axes(declaration);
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

}  // namespace streamgauge::bench
