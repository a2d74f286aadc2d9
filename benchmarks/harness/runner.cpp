// Google Benchmark filters, repeats, aggregates and reports, but does not choose the iteration
// count. It would repeat a case until the *reported* time reached the minimum, and a case that
// times 3 ns of each microsecond, or reads 0, would run for minutes or for ever.
#include "harness/runner.h"

#include <chrono>
#include <exception>
#include <list>
#include <string>

#include "harness/case.h"

namespace streamgauge::bench {
namespace {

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
    // Google Benchmark's statistics crash on a success after a failure, so a failure is final.
    if (error.empty()) {
      try {
        const auto [cost, counters] = Case::run(spec, device, plan, start);
        state.SetIterationTime(std::chrono::duration<double>{cost * operations}.count());
        for (const auto& [name, value] : counters) state.counters[name] = value;
        state.KeepRunningBatch(operations);  // ends the loop
        return;
      } catch (const std::exception& failure) {
        error = failure.what();
      }
    }
    if (!started) start(operations);  // they also insist on equal counts, even of failed rows
    state.SkipWithError(error.c_str());
  }
};

}  // namespace

RunOutcome run_cases(std::span<const CaseSpec> cases, Device device, Duration budget,
                     benchmark::BenchmarkReporter* display, benchmark::BenchmarkReporter* file) {
  std::list<Repetitions> all;
  for (const auto& spec : cases) {
    if (spec.skip(device)) continue;
    all.push_back({spec, device, {budget}});
    const auto run = [&one = all.back()](benchmark::State& state) { one.run(state); };
    benchmark::RegisterBenchmark(spec.name.c_str(), run)
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kNanosecond);
  }
  RunOutcome outcome{.any_matched = benchmark::RunSpecifiedBenchmarks(display, file) != 0};
  benchmark::ClearRegisteredBenchmarks();
  for (const auto& one : all) outcome.any_failed |= !one.error.empty();
  return outcome;
}

}  // namespace streamgauge::bench
