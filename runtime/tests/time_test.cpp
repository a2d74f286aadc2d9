#include <streamgauge/backend/adapter.h>
#include <streamgauge/immediate/hooks.h>
#include <streamgauge/time.h>

#include <algorithm>
#include <stdexcept>
#include <thread>

#include "on_device.h"

namespace streamgauge {
namespace {

using namespace std::chrono_literals;

bool notes(const TimeReport& report, std::string_view words) {
  return std::ranges::any_of(report.notes,
                             [&](auto& note) { return note.find(words) != std::string::npos; });
}

class Time : public OnDevice {};
ON_BACKENDS(Time, "cuda", "host");

TEST_P(Time, QueuesAWholeBatchBeforeAnyOfItRuns) {
  const Stream stream{device()};
  Log log{device()};
  std::vector<int> done_at_call;
  const auto work = [&] {
    done_at_call.push_back(static_cast<int>(log.entries().size()));
    log.mark(current_stream(), 1);
  };
  const auto report = time(work, stream, {.warm_up = 2, .samples = 2, .batch = 3, .patience = 5s});
  // Two calls to warm up, one to try the gate, and two batches.
  EXPECT_EQ(done_at_call, (std::vector{0, 1, 2, 3, 3, 3, 6, 6, 6}));
  EXPECT_TRUE(report.gated);
  EXPECT_FALSE(report.blocked);
  EXPECT_TRUE(notes(report, "Caches were warm"));
  EXPECT_TRUE(stream.query());
}

TEST_P(Time, AHugeBatchIsReducedToFitInMemory) {
  const auto report = time([] {}, Stream{device()}, {.samples = 1, .batch = 1'000'000'000});
  EXPECT_EQ(report.batch, 65'536);
}

TEST_P(Time, WaitsThroughTheHookWhichMayThrow) {
  const Stream stream{device()};
  int calls = 0;
  const auto wait = [&](const Event& stop) {
    if (calls == 2) throw Error{Cause::misuse, "enough"};
    stop.synchronize();
  };
  EXPECT_TRUE(
      fails(Cause::misuse, "enough", [&] { time([&] { ++calls; }, stream, {.wait = wait}); }));
  EXPECT_EQ(calls, 2);
}

TEST_P(Time, MeasuresAtLeastTheDurationOfTheWork) {
  const Stream stream{device()};
  const auto report = time([&] { stream.launch(probe::Spin{2'000'000}); }, stream, {.samples = 3});
  EXPECT_EQ(report.batch, 1);
  EXPECT_GE(report.median + report.empty_pair, 1990us);  // a GPU's clock ticks coarsely
  EXPECT_FALSE(notes(report, "noise"));
}

TEST_P(Time, ReportsBlockingWorkAndStillTimesIt) {
  const Stream stream{device()};
  const auto work = [&] {
    stream.launch(probe::Spin{100'000});
    stream.synchronize();
  };
  const auto report = time(work, stream, {.samples = 3, .batch = 2, .patience = 1ms});
  EXPECT_TRUE(report.blocked);
  EXPECT_FALSE(report.gated);
  EXPECT_EQ(report.batch, 2);
  EXPECT_GE(report.median + report.empty_pair, 99us);
  EXPECT_TRUE(notes(report, "blocked behind the gate"));
}

TEST_P(Time, LowersABatchThatTheLaunchQueueCannotHold) {
  const Stream stream{device()};
  Log log{device()};
  std::size_t launched = 0;
  const auto work_with_a_queue_of_4 = [&] {
    if (launched++ - log.entries().size() == 4) stream.synchronize();
    log.mark(stream, 1);
  };
  const auto report = time(work_with_a_queue_of_4, stream, {.samples = 2, .batch = 12});
  EXPECT_TRUE(report.gated);
  EXPECT_EQ(report.batch, 3);
}

TEST_P(Time, LeavesNoGateClosedWhenTheWorkThrows) {
  const Stream stream{device()};
  int calls = 0;
  const auto work = [&] {
    if (++calls == 2) throw std::range_error{"behind the gate"};
  };
  EXPECT_THROW(time(work, stream, {.warm_up = 1, .patience = 1h}), std::range_error);
  stream.synchronize();
  EXPECT_NE(current_stream(device()), stream);
}

TEST_P(Time, FlushesBeforeEachCallAndOutsideOfTheTimestamps) {
  const Stream stream{device()};
  const auto options = TimeOptions{.warm_up = 1, .samples = 2, .batch = 8, .flush_cache = true};
  time([] {}, stream, {.samples = 1});  // The first gate launches probe work to warm it up.
  std::string order;
  const SubmissionHook hook{device(), [&](const Submission& submission) {
                              if (submission.kind == Submission::Kind::after_work)
                                order += "launch ";
                              if (submission.kind == Submission::Kind::after_record)
                                order += "record ";
                            }};
  const auto report = time([&] { order += "call "; }, stream, options);
  const std::string ungated = "launch record call record ";
  const std::string gated = "launch " + ungated;
  EXPECT_TRUE(order.starts_with(ungated + gated + gated + gated)) << order;
  EXPECT_EQ(report.batch, 1);
  EXPECT_TRUE(report.gated);
  EXPECT_TRUE(notes(report, "Caches were flushed"));
  EXPECT_FALSE(notes(report, "Caches were warm"));
}

// A device without gates. Its clock advances only when the work advances it, and by 2 us per
// record.
struct Scripted : immediate::Hooks {
  static inline Duration now{};
  struct Event : immediate::Event {
    using immediate::Event::Event;
    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the adapter calls this one
    void record(const Stream& /*stream*/) { stamp = now += 2us; }
    Duration since(const Event& start) const { return stamp - start.stamp; }
    Duration stamp{};
  };
};

TimeReport time_scripted(const std::function<void()>& work, const TimeOptions& options = {}) {
  return time(work, Stream{Device{backend_of<Scripted>(), 0}}, options);
}

TEST(TimeScripted, GivesTheMedianAndSpreadOfOneCall) {
  const std::vector<Duration> batches{/*warm-up*/ 1s, 30us, 10us, 900us, 20us, 24us};
  std::size_t calls = 0;
  const auto work = [&] { Scripted::now += batches.at(calls++ / 2); };
  const auto report = time_scripted(work, {.warm_up = 2, .samples = 5, .batch = 2});
  EXPECT_EQ(report.median, 24us);
  EXPECT_EQ(report.spread, 10us);
  EXPECT_EQ(report.empty_pair, 2us);
  EXPECT_FALSE(report.gated);
  EXPECT_FALSE(report.blocked);
  EXPECT_TRUE(notes(report, "there is no gate"));
}

TEST(TimeScripted, DoesNotCountTheFlush) {
  int flushes = 0;
  const SubmissionHook hook{Device{backend_of<Scripted>(), 0}, [&](const Submission& submission) {
                              if (submission.kind == Submission::Kind::after_work)
                                Scripted::now += ++flushes * 1s;
                            }};
  const auto report =
      time_scripted([] { Scripted::now += 5us; }, {.samples = 3, .flush_cache = true});
  EXPECT_GE(flushes, 3);
  EXPECT_EQ(report.median, 5us);
  EXPECT_EQ(report.empty_pair, 2us);
}

TEST(TimeScripted, BatchesAboutAMillisecond) {
  EXPECT_EQ(time_scripted([] { Scripted::now += 20us; }).batch, 32);
  EXPECT_EQ(time_scripted([] { Scripted::now += 98us; }).batch, 10);
  EXPECT_EQ(time_scripted([] { Scripted::now += 5ms; }).batch, 1);
}

TEST(TimeScripted, WarnsIfNoWorkRanOnTheStream) {
  EXPECT_TRUE(notes(time_scripted([] {}), "go to this stream"));
  EXPECT_FALSE(notes(time_scripted([] { Scripted::now += 1us; }), "go to this stream"));
}

// After a long wait at the gate, a real device measures up to a microsecond for an empty batch.
TEST(TimeScripted, ReportsTheHostTimeIfOnlyTheHostWorked) {
  const auto sleep = [] {
    std::this_thread::sleep_for(2ms);
    Scripted::now += 2500ns;
  };
  const auto report = time_scripted(sleep, {.samples = 3, .batch = 1});
  EXPECT_TRUE(notes(report, "Nothing measurable ran on this stream"));
  EXPECT_TRUE(notes(report, "ms per call"));
}

TEST(TimeOptions, AreChecked) {
  const Stream stream{Device{"host"}};
  for (const auto& bad : {TimeOptions{.warm_up = 0}, TimeOptions{.samples = 0},
                          TimeOptions{.batch = -1}, TimeOptions{.patience = 0s}}) {
    EXPECT_TRUE(fails(Cause::misuse, "must be positive", [&] { time([] {}, stream, bad); }));
  }
  EXPECT_TRUE(fails(Cause::misuse, "no work", [&] { time(nullptr, stream); }));
}

}  // namespace
}  // namespace streamgauge
