// The timing family measures the cost and the accuracy of timing with events.
#include <chrono>
#include <cstdint>
#include <vector>

#include "harness/case.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;

// Each record follows a launch, because a driver may take a shortcut if there is no new work to
// capture.
void record(Case& c, Timing timing) {
  constexpr int records = 64;
  const Stream stream = c.stream("gated");
  const Event event{c.device(), timing};
  c.sample(records, [&] {
    return behind_gate(stream, [&] {
      const auto cost =
          time_individually(records, [&] { stream.launch(); }, [&] { event.record(stream); });
      require(!event.query(), "a record behind a gate is pending");
      return cost;
    });
  });
}

STREAMGAUGE_CASE("timing/record/timed",
                 "Host time of recording a timed event after a launch, on a gated stream.",
                 .core = true, .needs = {Capability::gates, Capability::timing}) {
  record(c, Timing::on);
}

STREAMGAUGE_CASE("timing/record/untimed",
                 "Host time of recording an untimed event after a launch, on a gated stream.",
                 .core = true, .needs = {Capability::gates}) {
  record(c, Timing::off);
}

// A stream and two timed events, which measure the work that is queued between them.
struct Timer {
  explicit Timer(const Case& c)
      : stream{c.stream("timed")}, start{c.device(), Timing::on}, stop{c.device(), Timing::on} {}

  void bracket(const probe::Work& work) const {
    start.record(stream);
    stream.launch(work);
    stop.record(stream);
  }
  Duration read() const {
    stop.synchronize();
    return elapsed(start, stop);
  }

  Stream stream;
  Event start;
  Event stop;
};

STREAMGAUGE_CASE("timing/elapsed_call",
                 "Host time of reading the elapsed time between two complete events.", .core = true,
                 .needs = {Capability::timing}) {
  constexpr int calls = 1000;
  const Timer timer{c};
  timer.bracket(probe::Empty{});
  const Duration first = timer.read();
  c.sample(calls, [&] {
    Duration last{};
    const auto cost = time_batch(calls, [&](int) { last = elapsed(timer.start, timer.stop); });
    require(last == first, "a reading does not change");
    return cost;
  });
}

STREAMGAUGE_CASE("timing/empty_pair",
                 "Device time between two adjacent timed records, queued behind a gate.",
                 .core = true, .needs = {Capability::gates, Capability::timing}) {
  constexpr int pairs = 16;  // Average several pairs, because one reading may be only a few ticks.
  const Stream stream = c.stream("gated");
  const auto starts = c.events(pairs, Timing::on);
  const auto stops = c.events(pairs, Timing::on);
  c.sample(pairs, [&] {
    Gate gate{stream};
    for (int i = 0; i < pairs; ++i) {
      stream.launch();
      starts[i].record(stream);
      stops[i].record(stream);
    }
    gate.open();
    stream.synchronize();
    Duration total{};
    for (int i = 0; i < pairs; ++i) total += elapsed(starts[i], stops[i]);
    return total / pairs;
  });
}

STREAMGAUGE_CASE(
    "timing/resolution",
    "The tick of the event clock, estimated by timing work of slightly different lengths.",
    .core = true, .needs = {Capability::timing, Capability::clock}, .revision = 2) {
  constexpr std::int64_t readings = 128;
  // The stride has no common factor with usual clock ticks, and the lengths span two ticks of 1 us.
  constexpr std::int64_t stride_ns = 17;
  const Timer timer{c};
  c.sample(readings, [&] {
    std::vector<Duration> seen;
    for (std::int64_t i = 0; i < readings; ++i) {
      timer.bracket(probe::Spin{i * stride_ns});
      seen.push_back(timer.read());
    }
    const Duration tick = clock_tick(seen);
    require(tick > Duration::zero(), "the event clock advances within two microseconds");
    return tick;
  });
}

Duration gated(const Timer& timer, probe::Spin work) {
  Gate gate{timer.stream};
  timer.bracket(work);
  gate.open();
  return timer.read();
}

Duration ungated(const Timer& timer, probe::Spin work) {
  timer.bracket(work);
  return timer.read();
}

Duration host_clock(const Timer& timer, probe::Spin work) {
  const auto start = Clock::now();
  timer.stream.launch(work);
  timer.stream.synchronize();
  return Clock::now() - start;
}

void measure_error(Case& c, Duration (*read)(const Timer&, probe::Spin)) {
  const auto length = c.axis<std::chrono::nanoseconds>("length");
  const Timer timer{c};
  const probe::Spin work = spin_for(length);
  const Duration reading = c.sample(1, [&] { return read(timer, work); });
  c.counter("work_ns", Duration{length}.count());
  c.counter("error_ns", (reading - length).count());
}

const Axis lengths{"length", {1us, 5us, 20us, 50us, 100us, 300us, 1ms, 10ms}};
const Counters error_counters{{"work_ns", "ns", "neither"}, {"error_ns", "ns", "zero"}};

STREAMGAUGE_CASE("timing/error_gated/{length}",
                 "Measured time of {length} of work, using events queued behind a gate.",
                 .axes = {lengths}, .core = true,
                 .needs = {Capability::gates, Capability::timing, Capability::clock},
                 .counters = error_counters) {
  measure_error(c, gated);
}

STREAMGAUGE_CASE("timing/error_ungated/{length}",
                 "Measured time of {length} of work, using events on an idle stream.",
                 .axes = {lengths}, .core = true, .needs = {Capability::timing, Capability::clock},
                 .counters = error_counters) {
  measure_error(c, ungated);
}

STREAMGAUGE_CASE(
    "timing/error_host_clock/{length}",
    "Measured time of {length} of work, using the host's clock around a launch and a synchronize.",
    .axes = {lengths}, .core = true, .needs = {Capability::timing, Capability::clock},
    .counters = error_counters) {
  measure_error(c, host_clock);
}

}  // namespace
}  // namespace streamgauge::bench
