#include "harness/reporter.h"

#include <streamgauge/error.h>

#include <nlohmann/json.hpp>
#include <sstream>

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

}  // namespace

std::string cases_json(std::span<const CaseSpec> cases, Device device) {
  auto list = Json::array();
  for (const auto& spec : cases) {
    auto counters = Json::array();
    for (const auto& [name, unit, better] : spec.counters) {
      counters.push_back({{"name", name}, {"unit", unit}, {"better", better}});
    }
    const auto skip = spec.skip(device);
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

void ResultReporter::Finalize() {
  JSONReporter::Finalize();
  failed_ = !GetOutputStream().flush();
}

}  // namespace streamgauge::bench
