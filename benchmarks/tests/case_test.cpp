#include "harness/case.h"

#include <gtest/gtest.h>

#include <chrono>
#include <stdexcept>

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;

CaseSpec spec_of(std::function<void(Case&)> run) {
  return {std::move(run), "test/case", "A test."};
}

TEST(Median, TakesTheMiddleOrTheMeanOfTwo) {
  EXPECT_EQ(median({9ns, 1ns, 2ns}), 2ns);
  EXPECT_EQ(median({9ns, 1ns, 2ns, 4ns}), 3ns);
  EXPECT_THROW(median({}), std::invalid_argument);
}

TEST(Case, ReportsTheMedianOfWhatFollowsTheWarmUp) {
  std::vector<Duration> costs;
  std::int64_t announced = 0;
  const auto spec = spec_of([&](Case& c) {
    c.sample(10, [&] {
      if (costs.empty()) return Duration{1s};
      const auto cost = costs.back();
      costs.pop_back();
      return cost;
    });
    c.counter("extra", -4);
  });
  Plan plan{1us, 5};
  const auto [cost, counters] = Case::run(spec, Device{"immediate"}, plan, [&](std::int64_t count) {
    announced = count;
    costs = {7ns, 900ns, 5ns, 6ns, 8ns};
  });
  EXPECT_EQ(cost, 7ns);
  EXPECT_EQ(announced, 50);
  EXPECT_EQ(counters.at("extra"), -4);
}

TEST(Case, SamplesOnThroughABurstOfNegativeDifferences) {
  int burst = 0;
  const auto spec =
      spec_of([&](Case& c) { c.sample(1, [&] { return burst-- > 0 ? -9ns : 4ns; }); });
  Plan plan{1us, 3};
  EXPECT_EQ(Case::run(spec, Device{"immediate"}, plan, [&](std::int64_t) { burst = 5; }).cost, 4ns);
}

TEST(Case, ThatReadsZeroStillEnds) {
  Plan plan{1ms};
  const auto spec = spec_of([](Case& c) { c.sample(1, [] { return 0ns; }); });
  EXPECT_EQ(Case::run(spec, Device{"immediate"}, plan).cost, 0ns);
  EXPECT_GE(plan.samples, 3);
}

TEST(Case, GivesAnErrorAndNoTimeWhenSomethingIsWrong) {
  const auto run = [](std::function<void(Case&)> body) {
    Plan plan{1us};
    Case::run(spec_of(std::move(body)), Device{"host"}, plan);
  };
  EXPECT_THROW(run([](Case&) {}), std::logic_error);
  EXPECT_THROW(run([](Case& c) { c.sample(1, [] { return -1ns; }); }), std::runtime_error);
  EXPECT_THROW(run([](Case& c) {
                 c.sample(1, [] { return 1ns; });
                 c.stream("late").enqueue([] { throw std::range_error{"after the samples"}; });
               }),
               Error);
}

}  // namespace
}  // namespace streamgauge::bench
