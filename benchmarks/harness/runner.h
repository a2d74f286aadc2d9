#pragma once

#include <benchmark/benchmark.h>
#include <streamgauge/device.h>

#include <span>
#include <string>

#include "harness/catalogue.h"
#include "harness/sampler.h"

namespace streamgauge::bench {

// Returns the name that Google Benchmark gives the case in its lists and results.
std::string run_name(const CaseSpec& spec);

// Runs the cases through Google Benchmark, each with its own copy of `plan`. The device must
// support them. If a reporter is null, Google Benchmark chooses one according to its flags. Returns
// false if a case failed.
bool run_cases(std::span<const CaseSpec> cases, Device device, const Plan& plan,
               benchmark::BenchmarkReporter* display, benchmark::BenchmarkReporter* file = nullptr);

}  // namespace streamgauge::bench
