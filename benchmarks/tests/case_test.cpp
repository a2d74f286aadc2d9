#include "harness/case.h"
#include "harness/sampler.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <random>
#include <set>
#include <stdexcept>

#include "harness/cores.h"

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

TEST(InterquartileMean, LiesBetweenTicksAndIgnoresTheTail) {
  EXPECT_EQ(interquartile_mean({0ns, 0ns, 0ns, 0ns, 0ns, 10ns, 10ns, 1s}), Duration{2.5});
  EXPECT_EQ(interquartile_mean({1s, 1ns, 2ns}), 2ns);
  EXPECT_EQ(interquartile_mean({7ns}), 7ns);
}

TEST(ClockTick, IgnoresTheRoundingOfReadings) {
  EXPECT_NEAR(clock_tick({140ns, 141ns, 150ns, 151ns}).count(), 10, 0.01);
  EXPECT_NEAR(clock_tick({140ns, 161ns, 190ns, 211ns}).count(), 10, 0.5)
      << "no two readings are one tick apart";
  EXPECT_EQ(clock_tick({64ns, 32ns, 128ns, 1'000'000ns}), 32ns);
  EXPECT_EQ(clock_tick({140ns, 141ns, 142ns, 143ns, 147ns, 170ns}), 1ns);
  EXPECT_EQ(clock_tick({7ns, 7ns}), 0ns);
}

// Each timestamp is a whole number of ticks, rounded down to nanoseconds as the kernel's clock
// does.
TEST(ClockTick, IsFoundInJitteryReadingsOfAnyClock) {
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): the test must be repeatable
  std::uniform_real_distribution<double> moment{0, 1e9};
  std::uniform_real_distribution<double> jitter{100, 160};
  for (const double tick : {1.0, 2.0, 10.0, 10.02, 25.0, 32.0, 41.667, 100.0, 1024.0}) {
    const auto stamp = [&](double time) { return std::floor(std::floor(time / tick) * tick); };
    for (int trial = 0; trial < 50; ++trial) {
      std::vector<Duration> readings;
      for (int i = 0; i < 128; ++i) {
        const double start = moment(random);
        readings.emplace_back(stamp(start + (17 * i) + jitter(random)) - stamp(start));
      }
      EXPECT_NEAR(clock_tick(readings).count(), tick, 0.03 * tick);
    }
  }
}

TEST(Case, IsSkippedWithFewerCoresThanItNeeds) {
  auto spec = spec_of({});
  spec.min_cores = for_threads(usable_cores());
  EXPECT_EQ(why_skipped(spec, Device{"host"}), std::nullopt);
  spec.min_cores = for_streams(usable_cores() + 1);
  EXPECT_EQ(why_skipped(spec, Device{"host"}), "it needs " + std::to_string(usable_cores() + 1) +
                                                   " cores, and this process has " +
                                                   std::to_string(usable_cores()));
}

TEST(Cores, HostStreamsArePinnedToDifferentCores) {
  const Device host{"host"};
  std::vector<Stream> streams;
  streams.reserve(usable_cores());
  for (int i = 0; i < usable_cores(); ++i) streams.emplace_back(host);
  pin_to_different_cores(streams);
  std::set<int> cores;
  for (const auto& stream : streams) {
    stream.enqueue([&] {
      EXPECT_EQ(usable_cores(), 1);
      cores.insert(sched_getcpu());
    });
    stream.synchronize();
  }
  EXPECT_EQ(cores.size(), streams.size());
}

// Returns the counters of a case whose calls take 1, 2, 3... ns, after much slower warm-up calls.
std::map<std::string, double> tail_of(Plan plan, double tail_seconds) {
  std::optional<int> last;
  auto spec = spec_of([&](Case& c) {
    c.sample_calls(1, [&] {
      std::this_thread::sleep_for(10us);
      c.tally("parity", last ? 1 : -1);
      return std::vector<Duration>{last ? ++*last * 1ns : 1s};
    });
  });
  spec.tail_seconds = tail_seconds;
  return run_case(spec, Device{"immediate"}, plan, [&](std::int64_t) { last = 0; }).counters;
}

TEST(Case, TakesEnoughCallsForAP99IfTheBudgetAllows) {
  const std::map<std::string, double> expected{
      {"p50_ns", 150}, {"p99_ns", 297}, {"max_ns", 300}, {"calls", 300}, {"parity", 1}};
  EXPECT_EQ(tail_of({1ms}, 0.001), expected);
}

TEST(Case, OmitsP99WithTooFewCalls) {
  EXPECT_EQ(tail_of({1us}, 0.001).at("calls"), 3);
  EXPECT_FALSE(tail_of({1us, 299}, 0).contains("p99_ns"));
}

TEST(Case, IsSkippedWithoutItsDeclaredEnvironment) {
  auto spec = spec_of({});
  spec.environment = {{"STREAMGAUGE_TEST_SETTING", "8"}};
  const auto skip = [&] { return why_skipped(spec, Device{"host"}).value_or("runs"); };
  EXPECT_TRUE(skip().starts_with("it needs the environment variable STREAMGAUGE_TEST_SETTING=8"));
  setenv("STREAMGAUGE_TEST_SETTING", "32", 1);
  EXPECT_NE(skip(), "runs");
  setenv("STREAMGAUGE_TEST_SETTING", "8", 1);
  EXPECT_EQ(skip(), "runs");
  unsetenv("STREAMGAUGE_TEST_SETTING");
}

TEST(Case, ReportsTheMedianOfTheSamplesAfterTheWarmUp) {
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
  const auto [cost, counters, notes, warning] =
      run_case(spec, Device{"immediate"}, plan, [&](std::int64_t count) {
        announced = count;
        costs = {7ns, 900ns, 5ns, 6ns, 8ns};
      });
  EXPECT_EQ(cost, 7ns);
  EXPECT_EQ(announced, 50);
  EXPECT_EQ(counters.at("extra"), -4);
}

TEST(Case, TakesMoreSamplesAfterABurstOfNegativeReadings) {
  int burst = 0;
  const auto spec =
      spec_of([&](Case& c) { c.sample(1, [&] { return burst-- > 0 ? -9ns : 4ns; }); });
  Plan plan{1us, 3};
  EXPECT_EQ(run_case(spec, Device{"immediate"}, plan, [&](std::int64_t) { burst = 5; }).cost, 4ns);
}

TEST(Case, FinishesEvenIfEveryReadingIsZero) {
  Plan plan{1ms};
  const auto spec = spec_of([](Case& c) { c.sample(1, [] { return 0ns; }); });
  EXPECT_EQ(run_case(spec, Device{"immediate"}, plan).cost, 0ns);
  EXPECT_GE(plan.samples, 3);
}

TEST(Case, ThrowsInsteadOfReportingAnInvalidTime) {
  const auto run = [](std::function<void(Case&)> body) {
    Plan plan{1us};
    run_case(spec_of(std::move(body)), Device{"host"}, plan);
  };
  EXPECT_THROW(run([](Case&) {}), std::logic_error);
  EXPECT_THROW(run([](Case& c) { c.sample(1, [] { return -1ns; }); }), std::runtime_error);
  EXPECT_THROW(run([](Case& c) {
                 c.sample(1, [] { return 1ns; });
                 c.stream("late").enqueue([] { throw std::range_error{"after the samples"}; });
               }),
               Error);
}

Measurement run_once(const char* device, std::function<void(Case&)> body) {
  Plan plan{Duration::zero(), 3};
  return run_case(spec_of(std::move(body)), Device{device}, plan);
}

TEST(Case, RefusesToMeasureTwiceOrWithoutOperations) {
  const auto take = [] { return 1ns; };
  const auto twice = [&](Case& c) {
    c.sample(1, take);
    c.sample(1, take);
  };
  EXPECT_THROW(run_once("immediate", twice), std::logic_error);
  EXPECT_THROW(run_once("immediate", [&](Case& c) { c.sample(0, take); }), std::invalid_argument);
}

TEST(Case, DividesBytesAndItemsByTheTimeOfOneOperation) {
  const auto rates = [](Duration time) {
    return run_once("immediate",
                    [&](Case& c) {
                      c.set_bytes(4000);
                      c.sample(10, [&] { return time; });
                      c.set_items(3);
                    })
        .counters;
  };
  EXPECT_DOUBLE_EQ(rates(2us).at("bytes_per_second"), 2e9);
  EXPECT_DOUBLE_EQ(rates(2us).at("items_per_second"), 1.5e6);
  EXPECT_TRUE(rates(0us).empty());
  EXPECT_THROW(run_once("immediate", [](Case& c) { c.set_bytes(-1); }), std::invalid_argument);
}

TEST(CaseTime, QueuesEachBatchBehindAGate) {
  std::vector<std::size_t> done_at_call;
  const auto result = run_once("host", [&](Case& c) {
    const Stream stream = c.stream("work");
    Log log{c.device()};
    const auto work = [&] {
      done_at_call.push_back(log.entries().size());
      log.mark(current_stream(), 1);
    };
    c.time(stream, work, {.warm_up = 1, .batch = 2, .patience = 5s});
  });
  // One call warms up and one tries the gate. Two batches warm up, and three are measured.
  EXPECT_EQ(done_at_call, (std::vector<std::size_t>{0, 1, 2, 2, 4, 4, 6, 6, 8, 8, 10, 10}));
  EXPECT_TRUE(result.notes.at(0).starts_with("Caches were warm"));
}

TEST(CaseTime, HasTheNotesOfTheRuntime) {
  const Stream stream{Device{"host"}};
  const auto work = [&] { stream.synchronize(); };
  const TimeOptions options{.samples = 3, .patience = 1ms, .flush_cache = true};
  const auto result = run_once("host", [&](Case& c) { c.time(stream, work, options); });
  const auto notes = time(work, stream, options).notes;
  EXPECT_EQ(result.notes.at(0), notes.at(0));
  EXPECT_EQ(result.notes.at(1), notes.at(1));
  EXPECT_TRUE(result.warning.starts_with("blocked behind the gate")) << result.warning;
}

TEST(CaseTime, LeavesNoWorkPendingIfTheWorkThrows) {
  const Stream stream{Device{"host"}};
  int queued = 0;
  std::atomic<int> ran = 0;
  const auto work = [&] {
    stream.enqueue([&] { ++ran; });
    if (++queued == 2) throw std::range_error{"behind the gate"};
  };
  EXPECT_THROW(run_once("host", [&](Case& c) { c.time(stream, work, {.warm_up = 1}); }),
               std::range_error);
  EXPECT_EQ(ran, 2);
}

}  // namespace
}  // namespace streamgauge::bench
