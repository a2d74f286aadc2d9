// Google Benchmark repeats, aggregates and reports, but the harness chooses the iteration
// count. Google Benchmark would repeat a case until the reported time reached the minimum. A case
// that times only 3 ns of each microsecond would then run for minutes, and a case that reports zero
// would never finish.
#include "harness/runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <list>
#include <set>
#include <string>

#include "harness/sampler.h"

namespace streamgauge::bench {
namespace {

// The first note says whether the caches were warm, and is printed once per process. The others are
// warnings, which are printed once per case.
void print_notes(const std::string& name, const Measurement& measurement) {
  static std::set<std::string> printed;
  const auto& notes = measurement.notes;
  if (notes.empty()) return;
  if (printed.insert(notes.front()).second) fmt::print(stderr, "{}: {}\n", name, notes.front());
  if (!printed.insert(name + measurement.warning).second) return;
  for (std::size_t i = 1; i < notes.size(); ++i) {
    fmt::print(stderr, "warning: {}: {}\n", name, notes[i]);
  }
}

// All repetitions of one case.
struct Repetitions {
  const CaseSpec& spec;
  Device device;
  Plan plan;
  std::int64_t operations = 1;
  std::string error{};

  void run(benchmark::State& state) {
    bool started = false;
    const auto start = [&](std::int64_t count) {
      operations = count;
      started = state.KeepRunningBatch(count);
    };
    // Google Benchmark's statistics crash if a repetition succeeds after one has failed. So after a
    // failure, all remaining repetitions report the same error.
    if (error.empty()) {
      try {
        const Measurement result = run_case(spec, device, plan, start);
        state.SetIterationTime(std::chrono::duration<double>{result.cost * operations}.count());
        for (const auto& [name, value] : result.counters) state.counters[name] = value;
        if (!result.warning.empty()) state.SetLabel("warning: " + result.warning);
        print_notes(spec.name, result);
        state.KeepRunningBatch(operations);  // This ends Google Benchmark's loop.
        return;
      } catch (const std::exception& failure) {
        error = failure.what();
      }
    }
    // The statistics also require equal iteration counts, even in failed repetitions.
    if (!started) start(operations);
    state.SkipWithError(error.c_str());
  }
};

}  // namespace

std::string run_name(const CaseSpec& spec) { return spec.name + "/iterations:1/manual_time"; }

bool run_cases(std::span<const CaseSpec> cases, Device device, const Plan& plan,
               benchmark::BenchmarkReporter* display, benchmark::BenchmarkReporter* file) {
  std::list<Repetitions> all;
  for (const auto& spec : cases) {
    all.push_back({spec, device, plan});
    const auto run = [&one = all.back()](benchmark::State& state) { one.run(state); };
    benchmark::RegisterBenchmark(spec.name.c_str(), run)->Iterations(1)->UseManualTime();
  }
  benchmark::RunSpecifiedBenchmarks(display, file);
  benchmark::ClearRegisteredBenchmarks();
  return std::ranges::all_of(all, [](const Repetitions& one) { return one.error.empty(); });
}

}  // namespace streamgauge::bench
