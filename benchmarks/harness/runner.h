#pragma once

#include <benchmark/benchmark.h>
#include <streamgauge/device.h>
#include <streamgauge/options.h>

#include <span>

#include "harness/catalogue.h"

namespace streamgauge::bench {

struct RunOutcome {
  bool any_matched = false;  // Google Benchmark's own filter
  bool any_failed = false;
};

// Runs the cases that the device supports through Google Benchmark, each for `budget` of wall time.
// A null reporter means the one that Google Benchmark's flags ask for.
RunOutcome run_cases(std::span<const CaseSpec> cases, Device device, Duration budget,
                     benchmark::BenchmarkReporter* display,
                     benchmark::BenchmarkReporter* file = nullptr);

}  // namespace streamgauge::bench
