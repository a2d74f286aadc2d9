// The JSON that streamgauge-bench writes.
#pragma once

#include <benchmark/benchmark.h>
#include <streamgauge/device.h>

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
class ResultReporter final : public benchmark::JSONReporter {
 public:
  ResultReporter(std::span<const CaseSpec> cases, Device device)
      : cases_{cases_json(cases, device)} {}

  bool ReportContext(const Context& context) override;
  void Finalize() override;

  // Whether writing failed, for example because the disk is full.
  bool failed() const noexcept { return failed_; }

 private:
  std::string cases_;
  bool failed_ = false;
};

}  // namespace streamgauge::bench
