// What does it cost to make one stream wait for another?
#include <algorithm>
#include <utility>
#include <vector>

#include "cases/circuit.h"
#include "harness/cores.h"
#include "harness/cpu_stopwatch.h"

namespace streamgauge::bench {
namespace {

// Gives each event a record of its own, since a second wait on the same one may be dropped.
void record_each(const std::vector<Event>& events, const Stream& stream) {
  for (const auto& event : events) {
    stream.launch();
    event.record(stream);
  }
}

STREAMGAUGE_CASE("wait/enqueue/complete",
                 "Host time of making a stream wait on another stream's complete record.") {
  constexpr int waits = 256;
  const Stream producer = c.stream("producer");
  const Stream consumer = c.stream("consumer");
  const auto events = c.events(waits);
  prove_order(producer, consumer);
  c.sample(waits, [&] {
    record_each(events, producer);
    producer.synchronize();
    require(events.back().query(), "a record on a drained stream is complete");
    const auto cost = time_batch(waits, [&](int i) { consumer.wait(events[i]); });
    consumer.synchronize();
    return cost;
  });
}

STREAMGAUGE_CASE("wait/enqueue/pending",
                 "Host time of making a stream wait on another stream's pending record.",
                 .needs = {Capability::gates}) {
  constexpr int waits = 48;
  const Stream producer = c.stream("producer");
  const Stream consumer = c.stream("consumer");
  const auto events = c.events(waits + 1);
  prove_order(producer, consumer);
  c.sample(waits, [&] {
    const auto cost = behind_gate(producer, [&] {
      record_each(events, producer);
      consumer.wait(events[0]);  // stalls the consumer, so that waking it is not in the figure
      const auto each = time_batch(waits, [&](int i) { consumer.wait(events[i + 1]); });
      require(!events[0].query(), "a record behind a gate is pending");
      return each;
    });
    consumer.synchronize();
    return cost;
  });
}

// Device time per launch in a chain queued behind a gate. The shape has two launches, and starts
// and ends on home. The slope over two lengths leaves out what the timestamps cost, and for CPU
// time what starting and ending the chain burns.
void chain(Case& c, const Circuit& circuit, const Shape& shape) {
  prove_order(circuit, shape);
  const Stream& home = circuit.home();
  const auto two_links = [&] { shape.queue(circuit); };
  constexpr int lead_in = 2;  // wakes every stream before the clock starts
  constexpr int operations_in_two_links = 6;
  const int longer = (Gate::depth(c.device()) / operations_in_two_links) - lead_in - 1;
  const int shorter = longer / 4;
  const Event start{c.device(), Timing::on};
  const Event stop{c.device(), Timing::on, Waiting::block};  // a CPU back end needs our core
  CpuStopwatch cpu;

  const auto time = [&](int length) {
    Gate gate{home};
    for (int i = 0; i < lead_in; ++i) two_links();
    start.record(home);
    for (int i = 0; i < length; ++i) two_links();
    stop.record(home);
    cpu.restart();
    gate.open();
    stop.synchronize();
    const Duration burnt = cpu.read().process;
    return std::pair{elapsed(start, stop), burnt};
  };
  const int launches = 2 * (longer - shorter);
  c.sample(launches, [&] {
    const auto [shorter_took, shorter_burnt] = time(shorter);
    const auto [longer_took, longer_burnt] = time(longer);
    c.tally("process_cpu_ns", std::max((longer_burnt - shorter_burnt).count(), 0.0) / launches);
    return (longer_took - shorter_took) / launches;
  });
}

STREAMGAUGE_CASE("wait/hop",
                 "Device time per launch in a chain that alternates between two streams by events.",
                 .needs = {Capability::gates, Capability::timing},
                 .counters = {{"process_cpu_ns", "ns", "lower"}}, .cores = for_streams(2)) {
  chain(c, Circuit{c.streams(2, "stream")}, ping_pong(link_by(Event{c.device()})));
}

STREAMGAUGE_CASE("wait/same_stream", "Device time per launch in the same chain on one stream.",
                 .needs = {Capability::gates, Capability::timing},
                 .counters = {{"process_cpu_ns", "ns", "lower"}}) {
  const auto queue = [](const Circuit& on) {
    on.launch(0);
    on.launch(0);
  };
  chain(c, Circuit{{c.stream("a")}}, {.operations = 2, .queue = queue});
}

STREAMGAUGE_CASE("wait/through_host",
                 "Time per launch in a chain whose two streams take turns by synchronizing.") {
  constexpr int launches = 32;
  const std::vector streams{c.stream("a"), c.stream("b")};
  prove_order_without_gate(
      Circuit{streams}, ping_pong([](const Stream& from, const Stream&) { from.synchronize(); }));
  c.sample(launches, [&] {
    return time_batch(launches, [&](int i) {
      streams[i % 2].launch();
      streams[i % 2].synchronize();
    });
  });
}

}  // namespace
}  // namespace streamgauge::bench
