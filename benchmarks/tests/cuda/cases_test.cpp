// Checks that each CUDA-only case measures the calls that it names, and no others.
#include <chrono>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <thread>
#include <tuple>

#include "cases/cuda/stream_counter.h"
#include "harness/sampler.h"
#include "on_device.h"
#include "stand_in/stand_in.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;

Device gpu() { return Device{"cuda:1"}; }  // This is deliberately not the current device.

Measurement run(const std::string& name) {
  Plan plan{.budget = 0s, .samples = 3};
  return run_case(find_cases('^' + name + '$').front(), gpu(), plan);
}

// Runs a case while each call of that name appears to take an hour, which machine load cannot
// cause.
Measurement run_with_slow(std::string_view slow, const std::string& name) {
  const stand_in::Watch watch{[&](std::string_view call) {
    if (call == slow) Clock::skipped += Clock::duration{1h}.count();
  }};
  auto measurement = run(name);
  Clock::skipped = 0;
  return measurement;
}

double hours(Duration time) { return std::round(time / 1h); }

struct LayerCalls {
  std::string operation, driver, runtime;
};

TEST(StandInCases, EachLayerTimesOneCallAndReportsTheNextLayersOverhead) {
  for (const auto& [operation, driver, runtime] :
       {LayerCalls{"query", "cuStreamQuery", "cudaStreamQuery"},
        {"record", "cuEventRecord", "cudaEventRecord"},
        {"wait", "cuStreamWaitEvent", "cudaStreamWaitEvent"},
        {"synchronize", "cuStreamSynchronize", "cudaStreamSynchronize"}}) {
    SCOPED_TRACE(operation);
    // Returns the case's own time, and the time that it reports the next layer to add.
    const auto reading = [&, &operation = operation](const std::string& slow, const char* layer) {
      const auto [cost, counters, notes, warning] =
          run_with_slow(slow, "layer/" + operation + '/' + layer);
      return std::pair{hours(cost),
                       counters.empty() ? 0 : hours(Duration{counters.begin()->second})};
    };
    EXPECT_EQ(reading(driver, "driver"), std::pair(1.0, -1.0));
    EXPECT_EQ(reading(runtime, "driver"), std::pair(0.0, 1.0));
    for (const char* layer : {"runtime", "concrete", "generic"}) {
      EXPECT_EQ(reading(runtime, layer), std::pair(1.0, 0.0)) << layer;
    }
  }
}

TEST(StandInCases, FlagCasesTimeTheirOwnCall) {
  struct Row {
    const char* name;
    const char* slow;
    double hours;
  };
  for (const auto& [name, slow, expected] : {Row{"query_pending/event", "cudaEventQuery", 1},
                                             {"query_complete/event", "cudaEventQuery", 1},
                                             {"record/event", "cudaEventRecord", 1},
                                             {"record/value", "cuStreamWriteValue32", 1},
                                             {"record/value", "cudaLaunchKernel", 0},
                                             {"wait/event", "cudaStreamWaitEvent", 1},
                                             {"wait/value", "cuStreamWaitValue32", 1},
                                             {"wait/value", "cuStreamWriteValue32", 0},
                                             {"round_trip/event", "cudaEventRecord", 1},
                                             {"round_trip/value", "cuStreamWriteValue32", 1},
                                             {"round_trip/value", "cudaStreamSynchronize", 0}}) {
    EXPECT_EQ(hours(run_with_slow(slow, std::string{"flag/"} + name).cost), expected)
        << name << " with a slow " << slow;
  }
}

std::map<std::string, int> calls_of(const std::string& name) {
  std::map<std::string, int> calls;
  const stand_in::Watch watch{[&](std::string_view call) { ++calls[std::string{call}]; }};
  run(name);
  return calls;
}

TEST(StandInCases, ValueIsReadWithoutACall) {
  const long before = stand_in::call_count();
  run("flag/query_complete/value");
  EXPECT_LT(stand_in::call_count() - before, 100) << "one sample has 1,000 queries";
}

TEST(StandInCases, HopCasesDifferOnlyInTheirLinks) {
  run("flag/hop/event");  // The first gate in a process makes extra launches.
  auto by_event = calls_of("flag/hop/event");
  auto by_value = calls_of("flag/hop/value");
  const int links = by_value["cuStreamWaitValue32"];
  EXPECT_GT(links, 100);
  EXPECT_EQ(by_value["cuStreamWriteValue32"], links);
  EXPECT_EQ(by_event["cudaStreamWaitEvent"], by_value["cudaStreamWaitEvent"] + links);
  EXPECT_EQ(by_event["cudaLaunchKernel"], by_value["cudaLaunchKernel"]);
}

TEST(StandInCases, DeviceTimesCountEachLaunchOnce) {
  stand_in::stretch_launches(1h);
  EXPECT_EQ(hours(run("flag/hop/event").cost), 1);
  EXPECT_EQ(hours(run("flag/hop/value").cost), 1);
  EXPECT_EQ(hours(run("dependency/ping_pong/graph").cost), 2);
  // In the stand-in, the branches of a graph do not overlap.
  EXPECT_EQ(hours(run("dependency/diamond/graph").cost), 4);
  stand_in::stretch_launches(0s);
}

TEST(StandInCases, WatchdogReleasesAndReportsAWaitForALostWrite) {
  const Stream stream{gpu()};
  StreamCounter counter{gpu(), 1ms};
  stand_in::fail("cuStreamWriteValue32", cudaSuccess);
  counter.record(stream);
  counter.make_wait(stream);
  stream.synchronize();
  EXPECT_TRUE(counter.forced());
}

TEST(StandInCases, FailedCallFailsTheCaseWithoutLeakingHandles) {
  for (const auto& [name, call] : {std::pair{"flag/hop/value", "cuStreamWriteValue32"},
                                   {"flag/wait/value", "cuStreamWaitValue32"},
                                   {"dependency/diamond/graph", "cudaStreamWaitEvent"},
                                   {"wake/stream_block/20us", "cudaEventRecord"}}) {
    // The 15th call happens behind a gate or during a capture.
    stand_in::fail(call, cudaErrorUnknown, 15);
    EXPECT_TRUE(fails(Cause::native, call, [name = name] { run(name); }));
    synchronize(gpu());
    EXPECT_EQ(stand_in::live_handles(), 0) << name;
  }
}

TEST(StandInCases, GraphHasTheShapeOfItsStreams) {
  // Each row has the launches in one repetition, and how many of them are on the critical path.
  for (const auto& [shape, nodes, depth] : {std::tuple{"ping_pong", 2, 2},
                                            {"chain", 4, 4},
                                            {"fan_out", 4, 1},
                                            {"fan_in", 4, 1},
                                            {"diamond", 4, 3}}) {
    const std::string name = std::string{"dependency/"} + shape;
    Plan plan{.budget = 0s, .samples = 1};
    const auto repetitions_in = [&](const char* variant) {
      std::int64_t operations = 0;
      run_case(find_cases(name + variant).front(), gpu(), plan, [&](auto n) { operations = n; });
      return operations;
    };
    const auto repetitions = repetitions_in("/graph");
    EXPECT_EQ(repetitions, repetitions_in("/untimed")) << shape;
    EXPECT_EQ(stand_in::last_graph().nodes, nodes * repetitions) << shape;
    EXPECT_EQ(stand_in::last_graph().depth / repetitions, depth) << shape;
  }
}

TEST(StandInCases, ContextCaseReportsDestructionSeparately) {
  const auto [cost, counters, notes, warning] = run_with_slow("cuCtxCreate", "create/context");
  EXPECT_EQ(hours(cost), 1);
  EXPECT_EQ(hours(Duration{counters.at("destroy_ns")}), 0);
  EXPECT_EQ(hours(run_with_slow("cuCtxDestroy", "create/context").cost), 0);
}

TEST(StandInCases, NoLaunchCaseLaunchesNothing) {
  EXPECT_EQ(calls_of("query/event/no_launch")["cudaLaunchKernel"], 0);
  EXPECT_EQ(calls_of("query/event/complete")["cudaLaunchKernel"], 1);
}

TEST(StandInCases, IgnoredWaitFailsTheCase) {
  for (const auto& [name, call] : {std::pair{"flag/hop/value", "cuStreamWaitValue32"},
                                   {"flag/wait/value", "cuStreamWaitValue32"},
                                   {"flag/hop/event", "cudaStreamWaitEvent"},
                                   {"dependency/ping_pong/graph", "cudaStreamWaitEvent"}}) {
    const stand_in::Watch watch{[call = call](std::string_view actual) {
      if (actual == call) stand_in::fail(call, cudaSuccess);
    }};
    try {
      run(name);
      ADD_FAILURE() << name << " reported a time";
    } catch (const std::runtime_error& error) {
      EXPECT_TRUE(std::string{error.what()}.starts_with("the streams ran out of order")) << name;
    }
    synchronize(gpu());
  }
}

unsigned scheduling() {
  const DeviceGuard guard{gpu()};
  unsigned flags = 0;
  EXPECT_EQ(cudaGetDeviceFlags(&flags), cudaSuccess);
  return flags & cudaDeviceScheduleMask;
}

TEST(StandInCases, WakeCasesWaitUnderTheirFlagAndRestoreIt) {
  for (const auto& [name, call, flag] :
       {std::tuple{"stream_spin", "cudaStreamSynchronize", cudaDeviceScheduleSpin},
        {"stream_yield", "cudaStreamSynchronize", cudaDeviceScheduleYield},
        {"stream_block", "cudaStreamSynchronize", cudaDeviceScheduleBlockingSync},
        {"device_spin", "cudaDeviceSynchronize", cudaDeviceScheduleSpin},
        {"device_yield", "cudaDeviceSynchronize", cudaDeviceScheduleYield},
        {"device_block", "cudaDeviceSynchronize", cudaDeviceScheduleBlockingSync}}) {
    std::map<unsigned, int> waits;
    const stand_in::Watch watch{[&, call = call](std::string_view actual) {
      if (actual == call) ++waits[scheduling()];
    }};
    run(std::string{"wake/"} + name + "/20us");
    EXPECT_GE(waits[flag], 3) << name;
    EXPECT_EQ(scheduling(), cudaDeviceScheduleAuto) << name;
  }
}

TEST(StandInCases, LaunchesOnTheDefaultStreamWaitForTheStartOfOverlap) {
  int samples = 0;
  const stand_in::Watch watch{[&](std::string_view call) {
    // The case makes this query just before it opens the gate.
    if (call != "cudaEventQuery") return;
    std::this_thread::sleep_for(5ms);  // Give any unblocked launch time to run.
    EXPECT_FALSE(default_stream(gpu()).query());
    ++samples;
  }};
  run("overlap/default_stream/non_blocking");
  EXPECT_GE(samples, 3);
}

// The stand-in blocks wherever the CUDA documentation says that a call may block.
TEST(StandInCases, BlockingCallsAreDistinguishedFromNonBlockingOnes) {
  const std::set<std::string> blocking{"copy_from_pageable",
                                       "copy_from_pageable_large",
                                       "copy_to_pageable",
                                       "memcpy_blocking_stream",
                                       "free",
                                       "free_host"};
  for (const auto& spec : find_cases("^launch/while_busy/")) {
    const bool expected = blocking.contains(spec.name.substr(spec.name.rfind('/') + 1));
    EXPECT_EQ(run(spec.name).counters.at("blocks"), expected ? 1 : 0) << spec.name;
  }
}

}  // namespace
}  // namespace streamgauge::bench
