#include <gtest/gtest.h>

#include <chrono>
#include <cmath>
#include <stdexcept>

#include "harness/case.h"
#include "harness/runner.h"
#include "harness/sampler.h"
#include "harness/serve.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;

struct Rows : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const auto& run : runs) {
      if (run.run_type == Run::RT_Iteration) times.push_back(run.GetAdjustedRealTime());
    }
  }
  std::vector<double> times;
};

// Runs three repetitions each of two cases that take 25 ns. The first case fails in the given
// repetition.
std::vector<double> times_with_failure_in(int repetition) {
  std::string name = "test";
  std::string flag = "--benchmark_repetitions=3";
  std::vector argv{name.data(), flag.data()};
  int argc = 2;
  benchmark::Initialize(&argc, argv.data());

  int run = 0;
  const auto working = [](Case& c) { c.sample(7, [] { return 25ns; }); };
  const auto failing = [&](Case& c) {
    require(run++ != repetition, "this repetition succeeds");
    working(c);
  };
  const std::vector<CaseSpec> cases{{failing, "test/failing", ""}, {working, "test/working", ""}};
  Rows rows;
  EXPECT_FALSE(run_cases(cases, Device{"immediate"}, Plan{100us}, &rows));
  for (auto& time : rows.times) time = std::round(time);
  return rows.times;
}

TEST(Runner, SurvivesAFailureInAnyRepetition) {
  EXPECT_EQ(times_with_failure_in(0), (std::vector<double>{0, 0, 0, 25, 25, 25}));
  EXPECT_EQ(times_with_failure_in(2), (std::vector<double>{25, 25, 0, 25, 25, 25}));
}

TEST(Plan, WarmsUpForTheMinimumTimeOnlyOnce) {
  int calls = 0;
  const CaseSpec spec{[&](Case& c) { c.sample(1, [&] { return ++calls * 1ns; }); }, "test/a", ""};
  Plan plan{.budget{}, .samples = 3, .min_warm_up = 20ms};
  const auto start = std::chrono::steady_clock::now();
  run_case(spec, Device{"immediate"}, plan,
           [&](std::int64_t) { EXPECT_GE(std::chrono::steady_clock::now() - start, 20ms); });
  calls = 0;
  run_case(spec, Device{"immediate"}, plan);
  EXPECT_EQ(calls, 2 + 3);  // The shortest warm-up has two calls.
}

TEST(Seconds, AreParsedWithOrWithoutTheUnit) {
  EXPECT_EQ(parse_seconds("0.25"), 250ms);
  EXPECT_EQ(parse_seconds("2s"), 2s);
  EXPECT_EQ(parse_seconds("0"), 0s);
  for (const char* bad : {"", "s", "1e999", "-1", "100x", "0,5", "inf", "nan", "1ms"}) {
    EXPECT_THROW(parse_seconds(bad), std::invalid_argument) << bad;
  }
}

}  // namespace
}  // namespace streamgauge::bench
