#include "harness/serve.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <istream>
#include <ostream>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string_view>

#include "harness/cores.h"
#include "harness/reporter.h"
#include "harness/runner.h"

namespace streamgauge::bench {
namespace {

std::string answer(std::span<const CaseSpec> cases, Device device, const std::string& name,
                   const Plan& plan) {
  const auto spec = std::ranges::find(cases, name, &CaseSpec::name);
  if (spec == cases.end() || why_skipped(*spec, device)) {
    throw std::invalid_argument{fmt::format("'{}' is not a case that can run here", name)};
  }

  const std::span one{spec, 1};
  std::ostringstream document;
  ResultReporter reporter{one, device};
  reporter.SetOutputStream(&document);
  run_cases(one, device, plan, &reporter);
  auto line = std::move(document).str();
  std::erase(line, '\n');
  return line;
}

}  // namespace

Duration parse_seconds(const std::string& text) {
  std::string_view digits = text;
  if (digits.ends_with('s')) digits.remove_suffix(1);
  double seconds = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), seconds);
  if (error != std::errc{} || end != digits.data() + digits.size() || !std::isfinite(seconds) ||
      seconds < 0) {
    throw std::invalid_argument{fmt::format("'{}' is not a time; give seconds, as in 0.1", text)};
  }
  return std::chrono::duration<double>{seconds};
}

void serve(std::span<const CaseSpec> cases, Device device, const Plan& plan, bool keep_length,
           std::istream& in, std::ostream& out) {
  benchmark::SetDefaultTimeUnit(benchmark::kNanosecond);
  out << fmt::format(R"({{"protocol":1,"device":"{}","device_kind":"{}","cases":{}}})",
                     device.name(), is_gpu(device) ? "gpu" : "cpu", cases_json(cases, device))
      << '\n';
  std::set<std::string> warm;
  for (std::string request; out.flush() && std::getline(in, request);) {
    std::string name;
    std::string seconds;
    std::istringstream{request} >> name >> seconds;
    Plan next = keep_length ? plan : Plan{parse_seconds(seconds)};
    next.min_warm_up = warm.insert(name).second ? plan.min_warm_up : Duration::zero();
    out << answer(cases, device, name, next) << '\n';
  }
}

}  // namespace streamgauge::bench
