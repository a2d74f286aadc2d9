// The create family measures creating and destroying events and streams, to show whether pooling
// them is worthwhile.
#include <streamgauge/event_pool.h>

#include <optional>
#include <vector>

#include "cases/support/stream_group.h"

namespace streamgauge::bench {
namespace {

// Creates `alive` objects and then destroys them. Each reading is the sum of both times for one
// object. If only one object existed at a time, a driver could keep reusing it. The driver's own
// pool grows during the warm-up, so that cost is not measured.
template <class Make>
void create_and_destroy(Case& c, int alive, Make make) {
  std::vector<std::optional<decltype(make())>> objects(alive);
  c.sample_calls(alive, [&] {
    auto each = time_calls(alive, [&](int i) { objects[i].emplace(make()); });
    const auto destroying = time_calls(alive, [&](int i) { objects[i].reset(); });
    for (int i = 0; i < alive; ++i) each[i] += destroying[i];
    synchronize(c.device());  // Destroying a stream may continue in the background.
    return each;
  });
}

constexpr int events_alive = 256;

void events(Case& c, Timing timing, Waiting waiting) {
  create_and_destroy(c, events_alive, [&] { return Event{c.device(), timing, waiting}; });
}

STREAMGAUGE_CASE("create/event/untimed",
                 "Host time of creating and destroying one of 256 untimed events.",
                 .counters = tail_counters()) {
  events(c, Timing::off, Waiting::spin);
}

STREAMGAUGE_CASE("create/event/timed",
                 "Host time of creating and destroying one of 256 timed events.",
                 .needs = {Capability::timing}, .counters = tail_counters()) {
  events(c, Timing::on, Waiting::spin);
}

STREAMGAUGE_CASE("create/event/blocking",
                 "Host time of creating and destroying one of 256 untimed, blocking events.",
                 .counters = tail_counters()) {
  events(c, Timing::off, Waiting::block);
}

STREAMGAUGE_CASE("create/event/timed_blocking",
                 "Host time of creating and destroying one of 256 timed, blocking events.",
                 .needs = {Capability::timing}, .counters = tail_counters()) {
  events(c, Timing::on, Waiting::block);
}

STREAMGAUGE_CASE("create/event/pooled",
                 "Host time of taking one of 256 events from a warm pool and returning it.",
                 .counters = tail_counters()) {
  EventPool pool{c.device()};
  create_and_destroy(c, events_alive, [&] { return pool.take(); });
}

void streams(Case& c, StreamOptions options) {
  create_and_destroy(c, 16, [&] { return Stream{c.device(), options}; });
}

STREAMGAUGE_CASE("create/stream/non_blocking",
                 "Host time of creating and destroying one of 16 non-blocking streams.",
                 .counters = tail_counters()) {
  streams(c, {});
}

STREAMGAUGE_CASE("create/stream/blocking",
                 "Host time of creating and destroying one of 16 blocking streams.",
                 .needs = {Capability::blocking_streams}, .counters = tail_counters()) {
  streams(c, {.blocking = true});
}

STREAMGAUGE_CASE(
    "create/stream/priority",
    "Host time of creating and destroying one of 16 streams with a non-default priority.",
    .needs = {Capability::priorities}, .counters = tail_counters()) {
  const auto [least, greatest] = c.device().priority_range();
  streams(c, {.priority = greatest != 0 ? greatest : least});
}

void time_links(Case& c, const Link& link) {
  constexpr int count = 50;
  const Stream producer = c.stream("producer");
  const Stream consumer = c.stream("consumer");
  prove_order(producer, consumer, link);
  c.sample_calls(count, [&] {
    auto each = behind_gate(producer, [&] {
      // Stall the consumer first, so that the measurement excludes waking it.
      consumer.wait(producer);
      std::vector<Duration> costs(count);
      for (auto& cost : costs) {
        cost = time_individually(1, [&] { producer.launch(); }, [&] { link(producer, consumer); });
      }
      require(!producer.query(), "launches behind a gate are pending");
      return costs;
    });
    consumer.synchronize();
    return each;
  });
}

void record_and_wait(const Event& event, const Stream& producer, const Stream& consumer) {
  event.record(producer);
  consumer.wait(event);
}

STREAMGAUGE_CASE("create/wait/fresh",
                 "Host time of making a stream wait for a busy stream, using a new event.",
                 .needs = {Capability::gates}, .counters = tail_counters()) {
  time_links(c, [&](const Stream& from, const Stream& to) {
    record_and_wait(Event{c.device()}, from, to);
  });
}

STREAMGAUGE_CASE("create/wait/pooled",
                 "Host time of making a stream wait for a busy stream, using an event from a pool.",
                 .needs = {Capability::gates}, .counters = tail_counters()) {
  EventPool pool{c.device()};
  time_links(
      c, [&](const Stream& from, const Stream& to) { record_and_wait(*pool.take(), from, to); });
}

STREAMGAUGE_CASE(
    "create/wait/stream",
    "Host time of making a stream wait for a busy stream, using the back end's own method.",
    .needs = {Capability::gates}, .counters = tail_counters()) {
  time_links(c, [](const Stream& from, const Stream& to) { to.wait(from); });
}

}  // namespace
}  // namespace streamgauge::bench
