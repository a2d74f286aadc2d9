// Google Benchmark's flags and their BENCHMARK_ environment variables.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "harness/catalogue.h"
#include "harness/sampler.h"

namespace streamgauge::bench {

// The flags that the harness must act on itself. Google Benchmark does not expose their values.
struct BenchmarkFlags {
  std::string min_time = "0.5";
  std::string min_warmup_time = "0";
  std::string repetitions = "1";
  std::string format = "console";
  std::string out;
  std::string out_format = "json";
  bool counters_tabular = false;
  bool dry_run = false;
  bool list_tests = false;

  // As in Google Benchmark, a flag overrides its variable and its own earlier occurrences.
  void declare(CLI::App& app);

  // These throw std::invalid_argument if a value is invalid.
  Plan plan() const;
  int repetition_count() const;

  // Initializes Google Benchmark with these flags and `others`. Throws std::invalid_argument if one
  // of them is unknown or invalid.
  void start_google_benchmark(const char* program, const std::vector<std::string>& others) const;
};

// Returns the cases that --benchmark_filter selects. Call it once, after Google Benchmark has
// started. It resets that filter, so that Google Benchmark runs every case that it is given.
std::vector<CaseSpec> apply_benchmark_filter(std::vector<CaseSpec> cases);

}  // namespace streamgauge::bench
