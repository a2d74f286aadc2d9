// The wait family measures the cost of making one stream wait for another.
#include <algorithm>
#include <utility>
#include <vector>

#include "cases/support/stream_group.h"
#include "harness/cores.h"
#include "harness/cpu_stopwatch.h"

namespace streamgauge::bench {
namespace {

// Records each event after its own launch, because a driver may skip a second wait for the same
// work.
void record_each(const std::vector<Event>& events, const Stream& stream) {
  for (const auto& event : events) {
    stream.launch();
    event.record(stream);
  }
}

STREAMGAUGE_CASE("wait/enqueue/complete",
                 "Host time of making a stream wait for another stream's complete event.",
                 .core = true) {
  constexpr int waits = 256;
  const Stream producer = c.stream("producer");
  const Stream consumer = c.stream("consumer");
  const auto events = c.events(waits);
  prove_order(producer, consumer);
  c.sample(waits, [&] {
    record_each(events, producer);
    producer.synchronize();
    require(events.back().query(), "a record on a synchronized stream is complete");
    const auto cost = time_batch(waits, [&](int i) { consumer.wait(events[i]); });
    consumer.synchronize();
    return cost;
  });
}

STREAMGAUGE_CASE("wait/enqueue/pending",
                 "Host time of making a stream wait for another stream's pending event.",
                 .core = true, .needs = {Capability::gates}) {
  constexpr int waits = 48;
  const Stream producer = c.stream("producer");
  const Stream consumer = c.stream("consumer");
  const auto events = c.events(waits + 1);
  prove_order(producer, consumer);
  c.sample(waits, [&] {
    const auto cost = behind_gate(producer, [&] {
      record_each(events, producer);
      // Stall the consumer first, so that the measurement excludes waking it.
      consumer.wait(events[0]);
      const auto each = time_batch(waits, [&](int i) { consumer.wait(events[i + 1]); });
      require(!events[0].query(), "a record behind a gate is pending");
      return each;
    });
    consumer.synchronize();
    return cost;
  });
}

// Measures the device time per launch in a chain that is queued behind a gate. The shape must have
// two launches, and must start and end on the primary stream. The result is the slope between a
// short and a long chain. That excludes the cost of the timestamps, and the CPU time of starting
// and ending the chain.
void chain(Case& c, const StreamGroup& group, const Shape& shape) {
  prove_order(group, shape);
  const Stream& primary = group.primary();
  const auto two_links = [&] { shape.queue(group); };
  constexpr int lead_in = 2;  // These repetitions wake every stream before the clock starts.
  constexpr int operations_in_two_links = 6;
  const int longer = (Gate::depth(c.device()) / operations_in_two_links) - lead_in - 1;
  const int shorter = longer / 4;
  const Event start{c.device(), Timing::on};
  // Block, because a CPU back end may need this thread's core.
  const Event stop{c.device(), Timing::on, Waiting::block};
  CpuStopwatch cpu;

  const auto time = [&](int length) {
    Gate gate{primary};
    for (int i = 0; i < lead_in; ++i) two_links();
    start.record(primary);
    for (int i = 0; i < length; ++i) two_links();
    stop.record(primary);
    cpu.restart();
    gate.open();
    stop.synchronize();
    const Duration cpu_time = cpu.read().process;
    return std::pair{elapsed(start, stop), cpu_time};
  };
  const int launches = 2 * (longer - shorter);
  c.sample(launches, [&] {
    const auto [shorter_took, shorter_cpu] = time(shorter);
    const auto [longer_took, longer_cpu] = time(longer);
    c.tally("process_cpu_ns", std::max((longer_cpu - shorter_cpu).count(), 0.0) / launches);
    return (longer_took - shorter_took) / launches;
  });
}

STREAMGAUGE_CASE(
    "wait/hop",
    "Device time per launch in a chain that alternates between two streams, linked by events.",
    .core = true, .needs = {Capability::gates, Capability::timing},
    .counters = {{"process_cpu_ns", "ns", "lower"}}, .min_cores = for_streams(2)) {
  chain(c, StreamGroup{{c.stream("a"), c.stream("b")}}, ping_pong(link_by(Event{c.device()})));
}

STREAMGAUGE_CASE("wait/same_stream", "Device time per launch in a chain on a single stream.",
                 .core = true, .needs = {Capability::gates, Capability::timing},
                 .counters = {{"process_cpu_ns", "ns", "lower"}}) {
  const auto queue = [](const StreamGroup& group) {
    group.launch(0);
    group.launch(0);
  };
  chain(c, StreamGroup{{c.stream("a")}}, {.operations = 2, .queue = queue});
}

STREAMGAUGE_CASE("wait/through_host",
                 "Time per launch in a chain that alternates between two streams, with the host "
                 "synchronizing after each launch.",
                 .core = true) {
  constexpr int launches = 32;
  const std::vector streams{c.stream("a"), c.stream("b")};
  prove_order_without_gate(StreamGroup{streams}, ping_pong([](const Stream& from, const Stream&) {
                             from.synchronize();
                           }));
  c.sample(launches, [&] {
    return time_batch(launches, [&](int i) {
      streams[i % 2].launch();
      streams[i % 2].synchronize();
    });
  });
}

}  // namespace
}  // namespace streamgauge::bench
