// The JSON and the files that a benchmark program writes.
#pragma once

#include <benchmark/benchmark.h>
#include <streamgauge/device.h>

#include <memory>
#include <span>
#include <string>

#include "harness/catalogue.h"

namespace streamgauge::bench {

// Returns a JSON array of each case's declaration, including any reason to skip it on the device.
std::string cases_json(std::span<const CaseSpec> cases, Device device);

// Returns a JSON object that lists the usable devices, and why each unavailable back end has none.
std::string devices_json();

// Writes Google Benchmark's JSON with an extra "cases" key. That key comes first, so that a
// truncated file still contains it.
class ResultReporter : public benchmark::JSONReporter {
 public:
  ResultReporter(std::span<const CaseSpec> cases, Device device)
      : cases_{cases_json(cases, device)} {}

  bool ReportContext(const Context& context) override;

 private:
  std::string cases_;
};

// Returns a reporter for `format`, which is json, csv or console. It sets `written` once all of its
// output is written. Google Benchmark itself ignores errors such as a full disk.
std::unique_ptr<benchmark::BenchmarkReporter> make_reporter(const std::string& format, bool tabular,
                                                            std::span<const CaseSpec> cases,
                                                            Device device, bool& written);

}  // namespace streamgauge::bench
