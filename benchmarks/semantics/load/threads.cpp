// A rule about threads that use one stream at the same time.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <future>
#include <latch>
#include <vector>

#include "checker/trial.h"

namespace streamgauge::check {
namespace {

constexpr int thread_count = 4;
constexpr int marks_each = 250;
constexpr int burst = 25;

// The marks of thread n have the values from n * marks_each.
void expect_own_marks(const Log& log, int thread, int launched, const char* when) {
  int next = 0;
  for (const int value : log.entries()) {
    if (value / marks_each != thread) continue;
    if (value % marks_each != next++) {
      Trial::fail("each thread's marks run once, in its order",
                  fmt::format("its mark {} ran in place {}", value % marks_each, next - 1));
    }
  }
  if (next == launched) return;
  Trial::fail(fmt::format("all {} marks of a thread have run {}", launched, when),
              fmt::format("{} have", next));
}

void use_stream(const streamgauge::Stream& stream, const streamgauge::Event& event, Log& log,
                int thread) {
  for (int launched = 0, turn = thread; launched < marks_each; ++turn) {
    for (int i = 0; i < burst; ++i) log.mark(stream, (thread * marks_each) + launched++);
    if (stream.query()) expect_own_marks(log, thread, launched, "when a query reports completion");
    if (turn % 3 == 0) {
      stream.synchronize();
      expect_own_marks(log, thread, launched, "when it has synchronized the stream");
    } else if (turn % 3 == 1) {
      event.record(stream);
      event.synchronize();
      expect_own_marks(log, thread, launched, "when it has synchronized its event");
    }
  }
}

STREAMGAUGE_RULE("load.threads",
                 "Several threads can submit to, query and synchronize one stream at once.") {
  const auto a = t.stream();
  const auto events = t.events<thread_count>();
  t.repeat(200,
           "on each of 4 threads, launch 250 marks on A in bursts, and between the bursts query A, "
           "and synchronize A or the thread's event",
           [&](int /*round*/) {
             Log log{t.device()};
             std::latch start{thread_count};
             std::array<std::future<void>, thread_count> threads;
             for (int i = 0; i < thread_count; ++i) {
               threads.at(i) = std::async(std::launch::async, [&, i] {
                 start.arrive_and_wait();
                 set_current_device(t.device());
                 use_stream(a.raw(), events.at(i).raw(), log, i);
               });
             }
             for (auto& thread : threads) thread.get();
             a.raw().synchronize();
             for (int i = 0; i < thread_count; ++i) {
               expect_own_marks(log, i, marks_each, "in the end");
             }
           });
}

}  // namespace
}  // namespace streamgauge::check
