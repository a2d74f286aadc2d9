// Is there something cheaper than an event? Each case runs on an event and on a StreamCounter.
#include <string>
#include <thread>

#include "cases/circuit.h"
#include "cases/cuda/stream_counter.h"

namespace streamgauge::bench {
namespace {

// An untimed event, with the members of StreamCounter. CUDA's own type, since a plain load has no
// virtual call in front of it either.
class EventFlag {
 public:
  explicit EventFlag(Device device) : event_{device.index()} {}

  void record(const Stream& stream) { event_.record(concrete<cuda::Hooks>(stream)); }
  bool query() const { return event_.query(); }
  void hold(const Stream& stream) const { concrete<cuda::Hooks>(stream).wait(event_); }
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
      return time_singly(records, [&] { stream.launch(); }, [&] { flag.record(stream); });
    });
  });
};

Link link_through(auto& flag) {
  return [&flag](const Stream& from, const Stream& to) {
    flag.record(from);
    flag.hold(to);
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
      const auto each = time_singly(waits, produce, [&] { flag.hold(consumer); });
      consumer.launch();  // a stream with nothing but waits need not count as pending
      require(!consumer.query(), "a wait holds its stream back");
      return each;
    });
    consumer.synchronize();
    return cost;
  });
};

constexpr auto hop = [](Case& c, auto& flag) {
  const ShapeTimer timer{Circuit{c.streams(2, "stream")}, ping_pong(link_through(flag))};
  c.sample(2 * timer.repetitions(), [&] { return timer.time() / 2; });
};

constexpr auto round_trip = [](Case& c, auto& flag) {
  constexpr int trips = 16;
  constexpr int polls_per_nudge = 1 << 16;  // so many loads outlast a trip
  const Stream stream = c.stream("work");
  const auto poll = [&] {
    for (int i = 0; i < polls_per_nudge; ++i) {
      if (flag.query()) return true;
    }
    stream.query();  // CUDA need not start work otherwise, and a load cannot report a failure
    std::this_thread::yield();
    return false;
  };
  c.sample(trips, [&] {
    const auto cost = time_batch(trips, [&](int) {
      stream.launch();
      flag.record(stream);
      insist("a record completes", poll);
    });
    stream.synchronize();
    return cost;
  });
};

template <class Flag>
void add(const std::string& name, const std::string& description, auto body) {
  const auto run = [body](Case& c) {
    const DeviceGuard guard{c.device()};  // the driver's calls count on it
    Flag flag{c.device()};
    body(c, flag);
    require(!flag.forced(), "no wait for a value gets stuck");
  };
  add_case({.run = run,
            .name = "flag/" + name,
            .description = description,
            .needs = {Capability::gates},
            .unless = only_on_cuda()});
}

void add_twins(const std::string& name, const std::string& what, auto body) {
  add<EventFlag>(name + "/event", what + ", with an untimed event.", body);
  add<StreamCounter>(name + "/value", what + ", with a counter in pinned memory.", body);
}

const bool added = [] {
  add_twins("query_pending", "Host time of asking about work behind a gate", query_pending);
  add_twins("query_complete", "Host time of asking about work that is done", query_complete);
  add_twins("record", "Host time of a record after a launch on a gated stream", record);
  add_twins("wait", "Host time of making a stream wait for another's pending work", wait);
  add_twins("hop", "Device time per launch in a chain that alternates between two streams", hop);
  add_twins("round_trip", "Host time of a launch, a record and polling until it is done",
            round_trip);
  return true;
}();

}  // namespace
}  // namespace streamgauge::bench
