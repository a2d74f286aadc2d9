#include "harness/reporter.h"

#include <streamgauge/error.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>
#include <vector>

namespace streamgauge::bench {

using Json = nlohmann::ordered_json;

namespace {

// Variants are omitted, because their labels are part of the template.
Json numeric_axes(const CaseSpec& spec) {
  auto axes = Json::array();
  for (const Axis& axis : spec.axes) {
    const AxisValue& value = axis.values.at(0);
    if (!value.number) continue;
    axes.push_back({{"name", axis.name},
                    {"value", *value.number},
                    {"unit", value.unit},
                    {"label", value.label}});
  }
  return axes;
}

// Google Benchmark deprecates the class, but still supports the format.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
struct PlainCsvReporter : benchmark::CSVReporter {};
#pragma GCC diagnostic pop

template <class Run>
bool has_failed(const Run& run) {
  if constexpr (requires { run.error_occurred; }) {  // Before Google Benchmark 1.8.
    return run.error_occurred;
  } else {
    return run.skipped != 0;
  }
}

// Google Benchmark takes the columns from the first case, and aborts if a later case has more. So
// this omits counters that a case does not declare, except for the rates, which always have
// columns. A failed case has no counters, so this declares them. Their values are not printed.
class CsvReporter : public PlainCsvReporter {
 public:
  explicit CsvReporter(std::span<const CaseSpec> cases) : cases_{cases} {}

  void ReportRuns(const std::vector<Run>& given) override {
    auto runs = given;
    for (auto& run : runs) {
      const auto spec = std::ranges::find(cases_, run.run_name.function_name, &CaseSpec::name);
      std::erase_if(run.counters, [&](const auto& counter) {
        const std::string& name = counter.first;
        return name != "bytes_per_second" && name != "items_per_second" &&
               std::ranges::count(spec->counters, name, &CounterSpec::name) == 0;
      });
      if (!has_failed(run)) continue;
      for (const auto& counter : spec->counters) run.counters[counter.name] = 0;
    }
    PlainCsvReporter::ReportRuns(runs);
  }

 private:
  std::span<const CaseSpec> cases_;
};

template <class Reporter>
class Checked final : public Reporter {
 public:
  template <class... Arguments>
  explicit Checked(bool& written, Arguments... arguments)
      : Reporter{arguments...}, written_{written} {}

  void Finalize() override {
    Reporter::Finalize();
    written_ = static_cast<bool>(this->GetOutputStream().flush());
  }

 private:
  bool& written_;
};

}  // namespace

std::string cases_json(std::span<const CaseSpec> cases, Device device) {
  auto list = Json::array();
  for (const auto& spec : cases) {
    auto counters = Json::array();
    for (const auto& [name, unit, better] : spec.counters) {
      counters.push_back({{"name", name}, {"unit", unit}, {"better", better}});
    }
    const auto skip = why_skipped(spec, device);
    list.push_back({{"name", spec.name},
                    {"revision", spec.revision},
                    {"description", spec.description},
                    {"core", spec.core},
                    {"template", spec.name_template},
                    {"axes", numeric_axes(spec)},
                    {"counters", counters},
                    {"tail_seconds", spec.tail_seconds},
                    {"environment", spec.environment},
                    {"skip", skip ? Json(*skip) : Json(nullptr)}});
  }
  return list.dump();
}

std::string devices_json() {
  auto usable = Json::array();
  auto unavailable = Json::array();
  for (const auto& backend : backend_names()) {
    try {
      for (const Device device : devices(backend)) {
        const auto info = device.info();
        usable.push_back({{"device", device.name()},
                          {"name", info.name},
                          {"kind", info.is_gpu ? "gpu" : "cpu"}});
      }
    } catch (const Error& error) {
      unavailable.push_back({{"backend", backend}, {"reason", error.what()}});
    }
  }
  return Json{
      {"devices", usable}, {"unavailable", unavailable}, {"default", current_device().name()}}
      .dump();
}

bool ResultReporter::ReportContext(const Context& context) {
  std::ostream& out = GetOutputStream();
  std::ostringstream head;
  SetOutputStream(&head);
  const bool proceed = JSONReporter::ReportContext(context);
  SetOutputStream(&out);
  // Insert "cases" directly after the opening brace.
  out << "{\n  \"cases\": " << cases_ << ',' << head.view().substr(1);
  return proceed;
}

std::unique_ptr<benchmark::BenchmarkReporter> make_reporter(const std::string& format, bool tabular,
                                                            std::span<const CaseSpec> cases,
                                                            Device device, bool& written) {
  using Console = benchmark::ConsoleReporter;
  if (format == "json") return std::make_unique<Checked<ResultReporter>>(written, cases, device);
  if (format == "csv") return std::make_unique<Checked<CsvReporter>>(written, cases);
  return std::make_unique<Checked<Console>>(written,
                                            tabular ? Console::OO_Tabular : Console::OO_None);
}

}  // namespace streamgauge::bench
