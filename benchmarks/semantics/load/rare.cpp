// Rules for faults that occur once in about 1,000 operations. Each operation of a rule is placed
// so that a single fault shows, and there are enough for about eight such faults.
#include <chrono>
#include <functional>
#include <string>

#include "checker/trial.h"
#include "semantics/load/numbered_marks.h"

namespace streamgauge::check {
namespace {

constexpr int rounds = 8000;

STREAMGAUGE_RULE("rare.query",
                 "Among thousands of queries, none reports that running work is done.") {
  t.need(Capability::gates);
  const auto a = t.stream();
  const auto e = t.event();
  const auto timed = t.event(t.timing_if_any());
  t.repeat(rounds, "close a gate on A, record E and F, query all three, and open the gate",
           [&](int /*round*/) {
             Gate gate{a};
             gate.await_entry();
             t.expect(!a.raw().query(), "A is pending", "it is done");
             e.raw().record(a.raw());
             timed.raw().record(a.raw());
             t.expect(!e.raw().query(), "E is pending", "it is done");
             t.expect(!timed.raw().query(), "F is pending", "it is done");
             gate.open();
           });
}

// The work lasts much longer than a synchronize that does not wait. The empty launches take the
// stream past 2^16 operations, so that some synchronize also waits across a counter's wrap.
void expect_always_waits(Trial& t, const Stream& stream, const std::string& what,
                         const std::function<void()>& synchronize) {
  const auto body = [&](int /*round*/) {
    NumberedMarks marks{t.device(), 1};
    stream.raw().launch(probe::Spin{20'000});
    for (int i = 0; i < 7; ++i) stream.raw().launch();
    marks.launch(stream);
    synchronize();
    marks.expect_all_ran("when the synchronize returns");
  };
  t.repeat(rounds, "launch 20 us of work, 7 empty tasks and a mark on A, and " + what, body,
           /*limit=*/std::chrono::milliseconds{1500});
}

STREAMGAUGE_RULE("rare.stream-sync",
                 "Among thousands of synchronizations of a stream, none returns early.") {
  const auto a = t.stream();
  expect_always_waits(t, a, "synchronize A", [&] { a.raw().synchronize(); });
}

STREAMGAUGE_RULE("rare.event-sync",
                 "Among thousands of synchronizations of an event, none returns early.") {
  const auto a = t.stream();
  const std::array events{t.event(), t.event(t.timing_if_any(), Waiting::block)};
  std::size_t turn = 0;
  expect_always_waits(t, a, "record and synchronize E or F", [&] {
    const auto& event = events.at(++turn % events.size()).raw();
    // An event's own count of records also passes 2^16.
    for (int i = 0; i < (turn % 2 == 0 ? 17 : 1); ++i) event.record(a.raw());
    event.synchronize();
  });
}

STREAMGAUGE_RULE("rare.device-sync",
                 "Among thousands of synchronizations of a device, none returns early.") {
  expect_always_waits(t, t.stream(), "synchronize the device", [&] { synchronize(t.device()); });
}

// If a wait is lost, its stream runs two marks in a row, before the other stream has woken up.
STREAMGAUGE_RULE("rare.wait", "Among thousands of waits between two streams, none is lost.") {
  t.need(Capability::gates);
  constexpr int hops = 60;  // Three operations each, which any device can queue behind a gate.
  const auto streams = t.streams<2>();
  const auto e = t.event();
  t.repeat(2 * rounds / hops,
           "behind a gate, launch 60 marks that alternate between A and B, with a wait on E "
           "before each",
           [&](int /*round*/) {
             NumberedMarks marks{t.device(), hops};
             Gate gate{streams[0]};
             for (int hop = 0; hop < hops; ++hop) {
               const Stream& next = streams.at((hop + 1) % 2);
               e.raw().record(streams.at(hop % 2).raw());
               next.raw().wait(e.raw());
               marks.launch(next);
             }
             gate.open();
             for (const Stream& stream : streams) stream.raw().synchronize();
             marks.expect_all_ran("when A and B are synchronized");
           });
}

STREAMGAUGE_RULE("rare.order",
                 "Among thousands of launches, none is swapped with another, lost or repeated.") {
  t.need(Capability::gates);
  constexpr int launches = 160;
  const auto a = t.stream();
  t.repeat(4 * rounds / launches,
           "launch 160 marks on A, behind a gate in every second round, and synchronize A",
           [&](int round) {
             NumberedMarks marks{t.device(), launches};
             Gate gate{a};
             if (round % 2 == 1) gate.open();
             for (int i = 0; i < launches; ++i) marks.launch(a);
             gate.open();
             a.raw().synchronize();
             marks.expect_all_ran("when A is synchronized");
           });
}

}  // namespace
}  // namespace streamgauge::check
