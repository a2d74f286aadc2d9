// Google Benchmark repeats, aggregates and reports, but the harness chooses the iteration
// count. Google Benchmark would repeat a case until the reported time reached the minimum. A case
// that times only 3 ns of each microsecond would then run for minutes, and a case that reports zero
// would never finish.
#include "harness/runner.h"

#include <algorithm>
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
    // Google Benchmark's statistics crash if a repetition succeeds after one has failed. So after a
    // failure, all remaining repetitions report the same error.
    if (error.empty()) {
      try {
        const auto [cost, counters] = Case::run(spec, device, plan, start);
        state.SetIterationTime(std::chrono::duration<double>{cost * operations}.count());
        for (const auto& [name, value] : counters) state.counters[name] = value;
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
