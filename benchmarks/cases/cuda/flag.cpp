// The flag family compares an event with a cheaper alternative. Each case runs once with an event
// and once with a StreamCounter.
#include <thread>

#include "cases/cuda/stream_counter.h"
#include "cases/support/stream_group.h"

namespace streamgauge::bench {
namespace {

// An untimed event with the interface of StreamCounter. It uses the CUDA back end's own type,
// because StreamCounter makes no virtual calls either.
class EventFlag {
 public:
  explicit EventFlag(Device device) : event_{device.index()} {}

  void record(const Stream& stream) { event_.record(concrete<cuda::Hooks>(stream)); }
  bool query() const { return event_.query(); }
  void make_wait(const Stream& stream) const { concrete<cuda::Hooks>(stream).wait(event_); }
  static bool forced() { return false; }

 private:
  cuda::Event event_;
};

Duration time_queries(const auto& flag, int calls, bool expect_done) {
  int done = 0;
  const auto cost = time_batch(calls, [&](int) { done += flag.query() ? 1 : 0; });
  require(done == (expect_done ? calls : 0), "every query gives the expected answer");
  return cost;
}

constexpr auto query_pending = [](Case& c, auto& flag) {
  constexpr int calls = 1000;
  const Stream stream = c.stream("gated");
  c.sample(calls, [&] {
    return behind_gate(stream, [&] {
      flag.record(stream);
      return time_queries(flag, calls, /*expect_done=*/false);
    });
  });
};

constexpr auto query_complete = [](Case& c, auto& flag) {
  constexpr int calls = 1000;
  const Stream stream = c.stream("idle");
  stream.launch();
  flag.record(stream);
  stream.synchronize();
  c.sample(calls, [&] { return time_queries(flag, calls, /*expect_done=*/true); });
};

constexpr auto record = [](Case& c, auto& flag) {
  constexpr int records = 64;
  const Stream stream = c.stream("gated");
  c.sample(records, [&] {
    return behind_gate(stream, [&] {
      return time_individually(records, [&] { stream.launch(); }, [&] { flag.record(stream); });
    });
  });
};

Link link_through(auto& flag) {
  return [&flag](const Stream& from, const Stream& to) {
    flag.record(from);
    flag.make_wait(to);
  };
}

constexpr auto wait = [](Case& c, auto& flag) {
  constexpr int waits = 48;
  const Stream producer = c.stream("producer");
  const Stream consumer = c.stream("consumer");
  prove_order(producer, consumer, link_through(flag));
  const auto produce = [&] {
    producer.launch();
    flag.record(producer);
  };
  c.sample(waits, [&] {
    const auto cost = behind_gate(producer, [&] {
      const auto each = time_individually(waits, produce, [&] { flag.make_wait(consumer); });
      consumer.launch();  // A stream that contains only waits may report that it is idle.
      require(!consumer.query(), "a wait blocks its stream");
      return each;
    });
    consumer.synchronize();
    return cost;
  });
};

constexpr auto hop = [](Case& c, auto& flag) {
  const ShapeTimer timer{StreamGroup{c.streams(2, "stream")}, ping_pong(link_through(flag))};
  c.sample(2 * timer.repetitions(), [&] { return timer.time() / 2; });
};

constexpr auto round_trip = [](Case& c, auto& flag) {
  constexpr int trips = 16;
  constexpr int polls_per_query = 1 << 16;  // This many loads take longer than one round trip.
  const Stream stream = c.stream("work");
  const auto poll = [&] {
    for (int i = 0; i < polls_per_query; ++i) {
      if (flag.query()) return true;
    }
    // CUDA may not start queued work until the stream is queried. The query also reports a device
    // failure, which a plain load cannot do.
    stream.query();
    std::this_thread::yield();
    return false;
  };
  c.sample(trips, [&] {
    const auto cost = time_batch(trips, [&](int) {
      stream.launch();
      flag.record(stream);
      retry_until("a record completes", poll);
    });
    stream.synchronize();
    return cost;
  });
};

template <class Flag>
void run_with(Case& c, auto body) {
  const DeviceGuard guard{c.device()};  // The driver API uses the current context.
  Flag flag{c.device()};
  body(c, flag);
  require(!flag.forced(), "no wait for a value gets stuck");
}

enum class Kind { event, value };

const Axis flags{"flag",
                 {{"event", "an untimed event", Kind::event},
                  {"value", "a counter in pinned memory", Kind::value}}};

void run(Case& c, auto body) {
  if (c.axis<Kind>("flag") == Kind::event) return run_with<EventFlag>(c, body);
  run_with<StreamCounter>(c, body);
}

STREAMGAUGE_CASE("flag/query_pending/{flag}",
                 "Host time of a query for work that is behind a gate, using {flag}.",
                 .axes = {flags}, .needs = {Capability::gates}, .skip_if = is_not_cuda) {
  run(c, query_pending);
}

STREAMGAUGE_CASE("flag/query_complete/{flag}",
                 "Host time of a query for work that is complete, using {flag}.", .axes = {flags},
                 .needs = {Capability::gates}, .skip_if = is_not_cuda) {
  run(c, query_complete);
}

STREAMGAUGE_CASE("flag/record/{flag}",
                 "Host time of a record after a launch on a gated stream, using {flag}.",
                 .axes = {flags}, .needs = {Capability::gates}, .skip_if = is_not_cuda) {
  run(c, record);
}

STREAMGAUGE_CASE(
    "flag/wait/{flag}",
    "Host time of making a stream wait for another stream's pending work, using {flag}.",
    .axes = {flags}, .needs = {Capability::gates}, .skip_if = is_not_cuda) {
  run(c, wait);
}

STREAMGAUGE_CASE(
    "flag/hop/{flag}",
    "Device time per launch in a chain that alternates between two streams, using {flag}.",
    .axes = {flags}, .needs = {Capability::gates}, .skip_if = is_not_cuda) {
  run(c, hop);
}

STREAMGAUGE_CASE("flag/round_trip/{flag}",
                 "Host time of a launch, a record, and polling until it is complete, using {flag}.",
                 .axes = {flags}, .needs = {Capability::gates}, .skip_if = is_not_cuda) {
  run(c, round_trip);
}

}  // namespace
}  // namespace streamgauge::bench
