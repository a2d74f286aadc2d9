// Checks that each case measures what its name says. Each operation of a test back end has a
// distinct delay, and a case's time must equal the sum of the delays that the table lists for it.
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <regex>
#include <vector>

#include "harness/case.h"
#include "harness/cores.h"
#include "harness/sampler.h"
#include "planted_backend.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;
using planted::Flaws;
using planted::Operation;
using enum Operation;

struct Expectation {
  const char* cases;  // A case uses the first row whose pattern matches its whole name.
  // This is empty if the case never calls the back end. No delay can then show that it does its
  // work, so the case must `require` that itself, or have a test of its own. Such a row names its
  // cases without a wildcard, so that a new case cannot pass unnoticed.
  std::map<Operation, double> contains;
  // These operations get no delay, because a race determines how many of them are timed.
  std::vector<Operation> racing{};
};

// The weight of an operation that all 128 repetitions of a shape share.
constexpr double shared = 1.0 / 128;
const std::vector<Operation> reference_events{record, stamp, query_pending, query_done};

const std::vector<Expectation> expectations{
    {"floor/(atomic_load|ping_pong)", {}},

    {"query/stream/.*", {{stream_query, 1}}},
    {"query/event/pending", {{query_pending, 1}}},
    {"query/event/.*", {{query_done, 1}}},

    {"timing/record/.*", {{record, 1}}},
    {"timing/elapsed_call", {{read_elapsed, 1}}},
    {"timing/empty_pair", {{stamp, 1}}},
    {"timing/resolution", {}, {launch, record}},
    {"timing/error_gated/.*", {{kernel, 1}, {stamp, 1}}},
    {"timing/error_ungated/.*", {{kernel, 1}, {stamp, 1}}, {launch, record}},
    {"timing/error_host_clock/.*", {{launch, 1}, {stream_sync, 1}}},

    {"wait/enqueue/.*", {{wait, 1}}},
    {"wait/hop", {{kernel, 1}, {hop, 1}}},
    {"wait/same_stream", {{kernel, 1}}},
    {"wait/through_host|sync/round_trip|sync/crowded", {{launch, 1}, {stream_sync, 1}}},

    {"launch/throughput", {{launch, 1}, {stream_sync, 1.0 / 512}}},
    {"launch/crowded", {{launch, 1}, {stream_sync, 1.0 / 128}}},
    {"launch/enqueue", {{launch, 1}}},
    {"launch/to_start", {{launch, 1}}, {stream_query}},
    {"launch/to_host", {{stream_sync, 1}}},
    {"launch/host_function", {{enqueue, 1}, {callback, 1}, {stream_sync, 1}}},
    {"launch/while_busy/(copy|fill)", {{launch, 1}}},
    {"launch/while_busy/host_function", {{enqueue, 1}}, {callback}},
    {"launch/while_busy/create_stream", {{create_stream, 1}}},
    {"launch/while_busy/destroy_stream", {{destroy_stream, 1}}},
    {"launch/while_busy/allocate(_host)?", {{allocate, 1}}},
    {"launch/while_busy/free(_host)?", {{release, 1}}},

    {"poll/scan/1", {{query_done, 1}}},
    {"poll/scan/16", {{query_done, 16}}},
    {"poll/scan/128", {{query_done, 128}}},
    {"poll/scan/1024", {{query_done, 1024}}},
    {"poll/(one_event|own_event|query_).*", {{query_pending, 1}}},
    {"poll/launch_.*", {{launch, 1}}},

    {"create/event/pooled", {}},
    {"create/event/.*", {{create_event, 1}}},
    {"create/stream/.*", {{create_stream, 1}, {destroy_stream, 1}}},
    {"create/wait/fresh", {{create_event, 1}, {record, 1}, {wait, 1}}},
    {"create/wait/pooled", {{record, 1}, {wait, 1}}},
    {"create/wait/stream", {{wait, 1}}},

    {"wake/(spin|block)/.*|wake/crowd/(spin|block)", {{event_sync, 1}}, reference_events},
    // The queries of the reference events are equally slow. The bounds are then zero and one query,
    // and the case reports their midpoint.
    {"wake/(yield|sleep)/.*|wake/crowd/(yield|sleep)",
     {{query_done, 0.5}},
     {record, stamp, query_pending}},
    {"wake/host_function/.*", {{callback, 1}}, reference_events},
    {"wake/stream/.*", {{stream_sync, 1}}, reference_events},
    {"wake/device/.*", {{device_sync, 1}}, reference_events},
    {"wake/idle_device/.*", {{device_sync, 1}}},

    {"dependency/(ping_pong/untimed|across_devices)", {{kernel, 2}, {hop, 2}, {stamp, shared}}},
    {"dependency/ping_pong/timed", {{kernel, 2}, {hop, 2}, {stamp, 2 + (3 * shared)}}},
    {"dependency/chain/untimed", {{kernel, 4}, {hop, 4}, {stamp, shared}}},
    {"dependency/chain/timed", {{kernel, 4}, {hop, 4}, {stamp, 4 + (3 * shared)}}},
    {"dependency/diamond/untimed", {{kernel, 3}, {hop, 2}, {stamp, shared}}},
    {"dependency/diamond/timed", {{kernel, 3}, {hop, 2}, {stamp, 2 + (2 * shared)}}},
    // The sources of a fan never wait, so its repetitions overlap.
    {"dependency/fan_.*/untimed", {{kernel, 1 + shared}, {hop, 2 * shared}, {stamp, shared}}},
    {"dependency/fan_out/timed",
     {{kernel, 1 + shared}, {hop, 2 * shared}, {stamp, 1 + (3 * shared)}}},
    {"dependency/fan_in/timed",
     {{kernel, 1 + shared}, {hop, 2 * shared}, {stamp, 1 + (2 * shared)}}},
    {"dependency/copy_to_compute/one_stream", {{copy, 1}, {kernel, 1}, {stamp, shared}}},
    {"dependency/copy_to_compute/two_streams", {{copy, 1}, {kernel, 1}, {hop, 2}, {stamp, shared}}},
    {"dependency/crossed/untimed", {{kernel, 1}, {hop, 1 + (2.0 / 24)}}, {stamp}},
    {"dependency/second_stream/.*", {{kernel, 1}, {hop, 2}}, {stamp}},

    {"overlap/streams/1", {{kernel, 2}, {stamp, 1}}, {record}},
    {"overlap/streams/.*|overlap/default_stream/non_blocking",
     {{kernel, 2}, {hop, 2}, {stamp, 1}},
     {record, wait}},
    {"overlap/default_stream/blocking", {{kernel, 8 + 3}, {hop, 1}, {stamp, 1}}, {record, wait}},
    {"overlap/priority/.*", {{launch, 1}, {stream_sync, 1}}},
    {"overlap/queue_depth", {{launch, 1}}},

    {"layer/query/.*", {{stream_query, 1}}},
    {"layer/record/.*", {{record, 1}}},
    {"layer/wait/.*", {{wait, 1}}},
    {"layer/synchronize/.*", {{stream_sync, 1}}},
    {"layer/current_stream/.*", {{get_device, 1}}},
    {"layer/guard/.*", {{get_device, 1}, {set_device, 2}}},
    {"layer/nvtx_range/push_pop", {}},

    {"memory/allocate_free/(malloc|cached)|memory/history/(off|on|stacks)", {}},
    {"memory/pending/.*", {{query_pending, 1}}},
    {"memory/record_stream/1", {{record, 1}, {query_done, 1}}},
    {"memory/record_stream/2", {{record, 2}, {query_done, 2}}},
    {"memory/record_stream/4", {{record, 4}, {query_done, 4}}},
    {"memory/record_stream/8", {{record, 8}, {query_done, 8}}},
};

// The delays are much longer than any real time, and no two are equal or in a simple ratio.
std::chrono::seconds delay_of(Operation operation) {
  return std::chrono::seconds{std::lround(600 * std::sqrt(static_cast<int>(operation) + 1.3))};
}

Measurement run(const CaseSpec& spec, Flaws flaws) {
  const planted::ScopedFlaws scope{std::move(flaws)};
  Plan plan{Duration::zero(), 3};
  return run_case(spec, planted::device(), plan);
}

Measurement run(const std::string& name, Flaws flaws) {
  return run(find_cases('^' + name + '$').front(), std::move(flaws));
}

void check(const CaseSpec& spec, const Expectation& expectation) {
  Flaws flaws;
  for (int i = 0; i <= static_cast<int>(release); ++i) {
    flaws.delays[Operation{i}] = delay_of(Operation{i});
  }
  for (const Operation operation : expectation.racing) flaws.delays.erase(operation);
  Duration expected{};
  for (const auto& [operation, count] : expectation.contains)
    expected += count * delay_of(operation);
  const Duration cost = run(spec, flaws).cost;
  EXPECT_NEAR(cost / 1s, expected / 1s, 3);
  EXPECT_GT(cost / 1ns, 0) << "the case times nothing";
}

// Cases for a specific back end have their own tests. Core requirements are dropped here, because
// streams can share any number of cores. Only the poll cases need a second core.
std::vector<CaseSpec> portable_cases() {
  auto cases = find_cases("");
  for (auto& spec : cases) {
    if (!spec.name.starts_with("poll/") || usable_cores() > 1) spec.min_cores = nullptr;
  }
  std::erase_if(cases,
                [](const auto& spec) { return why_skipped(spec, planted::device()).has_value(); });
  return cases;
}

TEST(Sanity, EachCaseTimesOnlyItsListedOperations) {
  std::vector<std::regex> patterns;
  patterns.reserve(expectations.size());
  for (const auto& expectation : expectations) patterns.emplace_back(expectation.cases);
  for (const auto& spec : portable_cases()) {
    SCOPED_TRACE(spec.name);
    const auto found = std::ranges::find_if(
        patterns, [&](const auto& pattern) { return std::regex_match(spec.name, pattern); });
    if (found == patterns.end()) {
      ADD_FAILURE() << "add a row to the table that lists the operations that this case times";
    } else {
      EXPECT_NO_THROW(check(spec, expectations[found - patterns.begin()]));
    }
  }
}

TEST(Sanity, EveryCaseWithAWaitFailsIfWaitsAreIgnored) {
  int tried = 0;
  for (const auto& spec : portable_cases()) {
    const long before = planted::waits_so_far();
    run(spec, {});
    if (planted::waits_so_far() == before) continue;
    ++tried;
    try {
      run(spec, {.waits_work = false});
      ADD_FAILURE() << spec.name << " reported a time";
    } catch (const std::runtime_error& error) {
      EXPECT_TRUE(std::string{error.what()}.starts_with("the streams ran out of order"))
          << spec.name << ": " << error.what();
    }
  }
  EXPECT_GE(tried, 40);
}

TEST(Sanity, CrossedStreamsGiveTheCostOfOneHop) {
  const Flaws flaws{.delays = {{kernel, 5000s}, {hop, 1000s}}};
  EXPECT_NEAR(run("dependency/crossed/untimed", flaws).counters.at("hop_ns") / 1e9, 1000, 3);
}

TEST(Sanity, ResolutionIsTheTick) { EXPECT_EQ(run("timing/resolution", {.tick = 1us}).cost, 1us); }

TEST(Sanity, ThePoolCreatesEachEventOnce) {
  const planted::ScopedFlaws scope{{.delays = {{create_event, 1s}}}};
  Plan plan{Duration::zero(), 3};
  run_case(find_cases("create/event/pooled").front(), planted::device(), plan);
  EXPECT_EQ(Clock::duration{Clock::skipped}, 256s);
}

TEST(Sanity, QueueDepthIsWhereALaunchBlocks) {
  using Found = std::map<std::string, double>;
  EXPECT_EQ(run("overlap/queue_depth", {.queue_depth = 100}).counters,
            (Found{{"depth", 100}, {"limited", 1}}));
  EXPECT_EQ(run("overlap/queue_depth", {}).counters, (Found{{"depth", 4096}, {"limited", 0}}));
}

TEST(Sanity, OnlySynchronizingCallsAreReportedAsBlocking) {
  for (const auto& spec : find_cases("launch/while_busy")) {
    if (why_skipped(spec, planted::device())) continue;
    const bool frees = spec.name.find("/free") != std::string::npos;
    EXPECT_EQ(run(spec, {.release_synchronizes = true}).counters.at("blocks"), frees ? 1 : 0)
        << spec.name;
  }
}

TEST(Sanity, SecondStreamHelpsOnlyIfTheTaskIsLongerThanTheHops) {
  const auto speedup = [](std::chrono::seconds task) {
    const Flaws flaws{.delays = {{kernel, task}, {hop, 1000s}}};
    return run("dependency/second_stream/20us", flaws).counters.at("speedup");
  };
  EXPECT_NEAR(speedup(8000s), 16.0 / 10, 0.05);
  EXPECT_LT(speedup(1000s), 1);
}

TEST(Sanity, OverlapIsTotalWorkDividedByElapsedTime) {
  const auto [cost, counters, notes, warning] = run("overlap/streams/8", {});
  EXPECT_DOUBLE_EQ(counters.at("overlap"), 8 * 400us / cost);
}

TEST(Sanity, SlowQueriesIncreaseTheClockError) {
  const auto counters =
      run("wake/spin/20us", {.delays = {{query_done, 100s}, {event_sync, 300s}}}).counters;
  EXPECT_NEAR(counters.at("clock_error_ns") / 1e9, 50, 3);
}

// CPU time, unlike wall time, does not grow with the machine's load.
TEST(Sanity, ProcessCpuTimeIncludesWorkerThreads) {
  for (const char* name : {"sync/round_trip", "launch/throughput", "wait/hop", "wake/block/20us"}) {
    EXPECT_GT(run(name, {.kernel_cpu_time = 40us}).counters.at("process_cpu_ns"), 30'000) << name;
  }
}

TEST(Sanity, ThreadCpuTimeExcludesWorkerThreads) {
  const auto counters = run("wake/block/20us", {.kernel_cpu_time = 20ms}).counters;
  EXPECT_GT(counters.at("process_cpu_ns"), 20e6);
  EXPECT_LT(counters.at("cpu_ns"), 10e6);
}

}  // namespace
}  // namespace streamgauge::bench
