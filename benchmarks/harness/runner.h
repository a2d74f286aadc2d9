#pragma once

#include <benchmark/benchmark.h>
#include <streamgauge/device.h>
#include <streamgauge/options.h>

#include <span>

#include "harness/catalogue.h"

namespace streamgauge::bench {

struct RunOutcome {
  bool any_matched = false;  // Whether any case passed --benchmark_filter.
  bool any_failed = false;
};

// Runs each case that the device supports through Google Benchmark, for `budget` of wall time. If a
// reporter is null, Google Benchmark chooses one according to its flags.
RunOutcome run_cases(std::span<const CaseSpec> cases, Device device, Duration budget,
                     benchmark::BenchmarkReporter* display,
                     benchmark::BenchmarkReporter* file = nullptr);

}  // namespace streamgauge::bench
