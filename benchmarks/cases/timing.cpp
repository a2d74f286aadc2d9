// What does timing with events cost, and how far can a reading be trusted?
#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <vector>

#include "cases/parameter.h"
#include "harness/case.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;

// A record with nothing new to capture may take a short cut, so each follows a launch.
void record(Case& c, Timing timing) {
  constexpr int records = 64;
  const Stream stream = c.stream("gated");
  const Event event{c.device(), timing};
  c.sample(records, [&] {
    return behind_gate(stream, [&] {
      const auto cost =
          time_singly(records, [&] { stream.launch(); }, [&] { event.record(stream); });
      require(!event.query(), "a record behind a gate is pending");
      return cost;
    });
  });
}

STREAMGAUGE_CASE("timing/record/timed",
                 "Host time of recording a timed event after a launch, on a gated stream.",
                 .needs = {Capability::gates, Capability::timing}) {
  record(c, Timing::on);
}

STREAMGAUGE_CASE("timing/record/untimed",
                 "Host time of recording an untimed event after a launch, on a gated stream.",
                 .needs = {Capability::gates}) {
  record(c, Timing::off);
}

// A stream and two timed events, which time whatever is queued between them.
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
                 "Host time of asking for the time between two complete events.",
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
                 .needs = {Capability::gates, Capability::timing}) {
  constexpr int pairs = 16;  // averaged, since one reading may be only a few ticks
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
    "The tick of the event clock, from readings of work of slightly different lengths.",
    .needs = {Capability::timing, Capability::clock}, .revision = 2) {
  constexpr std::int64_t readings = 128;
  constexpr std::int64_t stride_ns = 17;  // shares no factor with a tick, and spans two of 1 us
  const Timer timer{c};
  c.sample(readings, [&] {
    std::vector<Duration> seen;
    for (std::int64_t i = 0; i < readings; ++i) {
      timer.bracket(probe::Spin{i * stride_ns});
      seen.push_back(timer.read());
    }
    const Duration tick = clock_tick(seen);
    require(tick > Duration::zero(), "the timer moves within two microseconds");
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

struct Method {
  Duration (*read)(const Timer&, probe::Spin);
  const char* name;
  const char* description;
  std::vector<Capability> needs;
};

const std::array methods{
    Method{gated,
           "gated",
           "events queued behind a gate",
           {Capability::gates, Capability::timing, Capability::clock}},
    Method{ungated, "ungated", "events on an idle stream", {Capability::timing, Capability::clock}},
    Method{host_clock,
           "host_clock",
           "the host's clock around a launch and a synchronize",
           {Capability::timing, Capability::clock}},
};

void add_error_case(const Method& method, Length length) {
  const auto run = [&method, length](Case& c) {
    const Timer timer{c};
    const probe::Spin work = spin_for(length);
    const Duration reading = c.sample(1, [&] { return method.read(timer, work); });
    c.counter("work_ns", Duration{length}.count());
    c.counter("error_ns", (reading - length).count());
  };
  add_case({.run = run,
            .name = fmt::format("timing/error_{}/{}", method.name, in_a_name(length)),
            .description = fmt::format("What {} of work reads as, by {}.", in_words(length),
                                       method.description),
            .needs = method.needs,
            .counters = {{"work_ns", "ns", "neither"}, {"error_ns", "ns", "zero"}}});
}

const bool error_cases_added = [] {
  for (const auto& method : methods) {
    for (const auto length : {1us, 5us, 20us, 50us, 100us, 300us, 1'000us, 10'000us}) {
      add_error_case(method, length);
    }
  }
  return true;
}();

}  // namespace
}  // namespace streamgauge::bench
