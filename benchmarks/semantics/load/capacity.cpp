// Rules for the points where a counter wraps, a ring or a pool fills, or a list is capped.
#include <fmt/format.h>

#include <chrono>
#include <cstddef>
#include <vector>

#include "checker/trial.h"
#include "semantics/load/numbered_marks.h"

namespace streamgauge::check {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Every operation is queued behind a gate and followed by queries. So whichever operation makes a
// counter wrap, the submitted count has wrapped at the next query, and the completed count has not.
STREAMGAUGE_RULE("load.long-lived",
                 "A stream and its events still work after 2^8 and 2^16 launches and records.") {
  t.need(Capability::gates);
  constexpr int batch = 60;  // Three operations each, which any device can queue behind a gate.
  const auto [a, b] = t.streams<2>();
  const std::array events{t.event(), t.event(t.timing_if_any())};
  const auto body = [&](int round) {
    NumberedMarks marks{t.device(), batch + 1};
    Gate gate{a};
    for (int i = 0; i < batch; ++i) {
      marks.launch(a);
      t.expect(!a.raw().query(), "A is pending", "it is done");
      for (const Event& event : events) {
        event.raw().record(a.raw());
        t.expect(!event.raw().query(), "an event that was just recorded is pending", "it is done");
      }
    }
    b.raw().wait(events.at(round % 2).raw());
    marks.launch(b);
    gate.open();
    for (const Event& event : events) event.raw().synchronize();
    for (const Stream* stream : {&a, &b}) stream->raw().synchronize();
    marks.expect_all_ran("when A and B are synchronized");
    t.expect(a.raw().query() && events[0].raw().query() && events[1].raw().query(),
             "A, E and F are done after a synchronize", "one is pending");
  };
  t.repeat(((1 << 16) / batch) + 8,
           "behind a gate on A, 60 times launch a mark, record E and F, and query all three; make "
           "B wait and launch a mark; open the gate and synchronize",
           body, /*limit=*/3s);
}

STREAMGAUGE_RULE("load.deep-launches",
                 "A blocked stream queues as many launches as its back end declares, in order.") {
  const int depth = streamgauge::Gate::depth(t.device());
  const auto a = t.stream();
  t.need(Capability::gates);
  t.repeat(2, fmt::format("behind a gate on A, launch {} marks and query A after each", depth),
           [&](int /*round*/) {
             NumberedMarks marks{t.device(), depth};
             Gate gate{a};
             for (int i = 0; i < depth; ++i) {
               marks.launch(a);
               t.expect(!a.raw().query(), "A is pending", "it is done");
             }
             gate.open();
             a.raw().synchronize();
             marks.expect_all_ran("when A is synchronized");
           });
}

using RawEvents = std::vector<streamgauge::Event>;

RawEvents timed_events(const Trial& t, int count) {
  t.need(Capability::timing);
  t.step(fmt::format("create {} timed events", count));
  RawEvents events;
  while (std::ssize(events) < count) events.emplace_back(t.device(), Timing::on);
  return events;
}

// A step backwards in unsigned arithmetic looks like a huge step forwards.
void expect_never_backwards(const RawEvents& events, Clock::time_point start) {
  const Duration longest = (1.01 * (Clock::now() - start)) + 5us;
  for (std::size_t i = 1; i < events.size(); ++i) {
    const Duration time = streamgauge::elapsed(events[i - 1], events[i]);
    if (time >= 0ns && time <= longest) continue;
    Trial::fail(fmt::format("record {} directly follows record {}", i, i - 1),
                fmt::format("the time between them is {} ns", time.count()));
  }
}

STREAMGAUGE_RULE("load.deep-records",
                 "A blocked stream queues as many timed records as its back end declares, and each "
                 "keeps its own timestamp.") {
  t.need(Capability::gates);
  const auto a = t.stream();
  const auto events = timed_events(t, streamgauge::Gate::depth(t.device()) - 1);
  t.repeat(2,
           "behind a gate on A, record each event, with 100 us of work before the last; query "
           "them, open the gate and compare their timestamps",
           [&](int /*round*/) {
             const auto start = Clock::now();
             Gate gate{a};
             for (const auto& event : events) {
               if (event == events.back()) a.spin(100us);
               event.record(a.raw());
             }
             for (const auto& event : events) {
               t.expect(!event.query(), "every event is pending", "one is done");
             }
             gate.open();
             a.raw().synchronize();
             expect_never_backwards(events, start);
             t.expect(streamgauge::elapsed(events.end()[-2], events.back()) > 90us,
                      "the last two records enclose the work", "they are closer together");
           });
}

STREAMGAUGE_RULE("load.timestamps", "The timestamps of back-to-back records never run backwards.") {
  const auto a = t.stream();
  const auto events = timed_events(t, 100);
  t.repeat(200, "record each event on A, synchronize A, and compare the timestamps",
           [&](int /*round*/) {
             const auto start = Clock::now();
             for (const auto& event : events) event.record(a.raw());
             a.raw().synchronize();
             expect_never_backwards(events, start);
           });
}

// The streams take turns to finish last, starting with the oldest and the newest.
STREAMGAUGE_RULE("load.many-streams",
                 "Synchronizing a device waits for each of 128 busy streams.") {
  t.need(Capability::gates);
  constexpr int count = 128;
  const auto a = t.stream();
  const auto start = t.event();
  t.step(fmt::format("create {} more streams", count));
  std::vector<streamgauge::Stream> streams;
  while (std::ssize(streams) < count) streams.emplace_back(t.device());
  t.repeat(
      count,
      "make each stream wait for a gate on A and launch a mark, one of them after 2 ms of "
      "work; synchronize the device",
      [&](int round) {
        Log log{t.device()};
        Gate gate{a};
        start.raw().record(a.raw());
        const int slow = (round % 2 == 0 ? round / 2 : count - 1 - (round / 2 % count)) % count;
        for (int i = 0; i < count; ++i) {
          streams[i].wait(start.raw());
          if (i == slow) streams[i].launch(probe::Spin{2'000'000});
          log.mark(streams[i], i);
        }
        t.expect_blocks(gate, {}, [&] {
          synchronize(t.device());
          const auto ran = log.entries().size();
          t.expect(ran == count, "every stream has run its mark", fmt::format("{} have", ran));
        });
      },
      /*limit=*/2s);
}

STREAMGAUGE_RULE("load.create-destroy",
                 "Thousands of streams and events can be created, used and destroyed in turn.") {
  t.repeat(5000,
           "create a stream and an event, query both, launch a mark, record, synchronize one of "
           "them or the device, and destroy both",
           [&](int round) {
             const Stream stream{t, "", streamgauge::Stream{t.device()}};
             const streamgauge::Event event{t.device(),
                                            round % 2 == 0 ? Timing::off : t.timing_if_any()};
             t.expect(stream.raw().query() && event.query(), "both are done when they are new",
                      "one is pending");
             NumberedMarks marks{t.device(), 1};
             marks.launch(stream);
             event.record(stream.raw());
             if (round % 3 == 0) stream.raw().synchronize();
             if (round % 3 == 1) event.synchronize();
             if (round % 3 == 2) synchronize(t.device());
             marks.expect_all_ran("when the synchronize returns");
           });
}

}  // namespace
}  // namespace streamgauge::check
