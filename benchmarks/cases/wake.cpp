// The wake family compares ways of waiting, such as spinning and blocking. It measures the wake-up
// latency, which is the time from the end of the work until the host thread runs again, and the CPU
// time that the thread uses while it waits.
#include "cases/wake.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "harness/cores.h"
#include "harness/cpu_stopwatch.h"
#include "harness/worker_threads.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;

// Runs work of a known length, and measures how long after its end a waiting thread wakes up.
class WakeTimer {
 public:
  WakeTimer(Case& c, std::chrono::nanoseconds length, Waiting waiting)
      : stream{c.stream("work")},
        end{c.device(), Timing::on, waiting},
        case_{c},
        work_{spin_for(length)},
        reference_{c.device(), Timing::on} {}

  // `prepare` runs while the work is still behind a gate, so that every thread is ready to wait in
  // time. `wait` runs when the gate opens, and returns the time at which it woke up.
  template <class Prepare, class Wait>
  std::vector<Duration> time(Prepare prepare, Wait wait) const {
    CpuStopwatch cpu;
    Gate gate{stream};
    wait_until_entered(gate, stream);
    stream.launch(work_);
    end.record(stream);
    prepare();
    require(!end.query(), "a record behind a gate is pending");
    cpu.restart();
    gate.open();
    const Clock::time_point awake = wait();
    const auto [thread, process] = cpu.read();
    require(end.query(), "the work has ended when the wait returns");
    case_.tally("cpu_ns", thread.count());
    case_.tally("process_cpu_ns", process.count());
    return {since_end(awake)};
  }

  const Stream stream;
  const Event end;

 private:
  // Relates the device's clock to the host's through reference events. Each one's timestamp lies
  // between the host's record call and the query that sees it complete. That gives a lower and an
  // upper bound on the latency, and the result is their midpoint. The events are recorded
  // immediately, so the clocks have no time to drift.
  Duration since_end(Clock::time_point awake) const {
    constexpr int references = 4;
    Duration at_least{};
    Duration at_most = Duration::max();
    for (int i = 0; i < references; ++i) {
      const auto recorded = Clock::now();
      reference_.record(stream);
      while (!reference_.query()) std::this_thread::yield();
      const auto seen = Clock::now();
      const Duration after_end = elapsed(end, reference_);
      at_least = std::max(at_least, after_end - (seen - awake));
      at_most = std::min(at_most, after_end - (recorded - awake));
    }
    require(at_least < at_most + 50us, "the device and host clocks run at the same rate");
    at_most = std::max(at_most, at_least);  // The bounds can cross by one tick.
    case_.tally("clock_error_ns", (at_most - at_least).count() / 2);
    return (at_least + at_most) / 2;
  }

  Case& case_;
  probe::Spin work_;
  Event reference_;
};

void on_event(const Stream& /*stream*/, const Event& event) { event.synchronize(); }

void yielding(const Stream& /*stream*/, const Event& event) {
  while (!event.query()) std::this_thread::yield();
}

// The sleeps are random. With a fixed period, the result would be the work's length modulo that
// period.
void sleeping(const Stream& /*stream*/, const Event& event) {
  thread_local std::minstd_rand random{std::random_device{}()};
  std::uniform_int_distribution microseconds{50, 150};
  while (!event.query()) std::this_thread::sleep_for(microseconds(random) * 1us);
}

void on_stream(const Stream& stream, const Event& /*event*/) { stream.synchronize(); }

void on_device(const Stream& stream, const Event& /*event*/) { synchronize(stream.device()); }

Counters wake_counters() {
  return tail_counters() + cpu_counters() + Counters{{"clock_error_ns", "ns", "neither"}};
}

const Axis event_methods{
    "method",
    {{"spin", "synchronizes on a spinning event", WaitMethod{on_event}},
     {"block", "synchronizes on a blocking event", WaitMethod{on_event, Waiting::block}},
     {"yield", "yields between queries", WaitMethod{yielding}},
     {"sleep", "sleeps for 50 to 150 us between queries", WaitMethod{sleeping}}}};

STREAMGAUGE_CASE("wake/{method}/{length}",
                 "Wake-up latency after {length} of work, for a thread that {method}.",
                 .axes = {event_methods, wake_length_axis()}, .configure = configure_wake_case) {
  measure_wake_up(c, c.axis<WaitMethod>("method"));
}

STREAMGAUGE_CASE("wake/host_function/{length}",
                 "Wake-up latency after {length} of work, for a thread that sleeps until a host "
                 "function signals it.",
                 .axes = {wake_length_axis()}, .configure = configure_wake_case) {
  const WakeTimer timer{c, c.axis<std::chrono::nanoseconds>("length"), Waiting::spin};
  std::future<void> called;
  const auto enqueue = [&] {
    std::promise<void> call;
    called = call.get_future();
    timer.stream.enqueue([call = std::move(call)]() mutable { call.set_value(); });
  };
  const auto sleep = [&] {
    // The wait has a timeout, because the function never runs if the device fails.
    require(called.wait_for(Gate::default_deadline) == std::future_status::ready,
            "a host function runs");
    return Clock::now();
  };
  c.sample_calls(1, [&] { return timer.time(enqueue, sleep); });
}

STREAMGAUGE_CASE("wake/{scope}/{length}",
                 "Wake-up latency after {length} of work, for a thread that synchronizes {scope}.",
                 .axes = {synchronize_scope_axis(), wake_length_axis()},
                 .configure = configure_wake_case) {
  measure_wake_up(c, c.axis<WaitMethod>("scope"));
}

STREAMGAUGE_CASE("wake/crowd/{method}",
                 "Wake-up latency after 1 ms of work, for the last of twice as many threads as "
                 "cores, each of which {method}.",
                 .axes = {event_methods},
                 .needs = {Capability::gates, Capability::timing, Capability::clock},
                 .counters = wake_counters() + Counters{{"threads", "threads", "neither"}},
                 .tail_seconds = 1) {
  const auto method = c.axis<WaitMethod>("method");
  const WakeTimer timer{c, 1ms, method.event_waiting};
  const int others = crowd_size() - 1;
  std::vector<Clock::time_point> awake(others + 1);
  const auto wait = [&](int waiter) {
    method.wait(timer.stream, timer.end);
    awake[waiter] = Clock::now();
  };
  WorkerThreads workers{c.device(), c.name() + " waiter", others, wait};
  const auto wait_for_all = [&] {
    wait(others);
    workers.finish();
    return std::ranges::max(awake);
  };
  c.sample_calls(1, [&] { return timer.time([&] { workers.start(); }, wait_for_all); });
  c.counter("threads", crowd_size());
}

STREAMGAUGE_CASE("wake/idle_device/{streams}",
                 "Host time of a device synchronize on an idle device, after {streams} ran work.",
                 .axes = {{"streams", {1, 8, 32, 128}, "stream", "streams"}}) {
  constexpr int calls = 32;
  const auto streams = c.streams(c.axis<int>("streams"), "idle");
  for (const auto& stream : streams) stream.launch();
  synchronize(c.device());
  for (const auto& stream : streams) require(stream.query(), "a synchronized device is idle");
  c.sample(calls, [&] { return time_batch(calls, [&](int) { synchronize(c.device()); }); });
}

}  // namespace

Axis wake_length_axis() { return {"length", {20us, 1ms, 20ms}}; }

Axis synchronize_scope_axis() {
  return {"scope",
          {{"stream", "the stream", WaitMethod{on_stream}},
           {"device", "the device", WaitMethod{on_device}}}};
}

void configure_wake_case(CaseSpec& spec) {
  spec.needs = {Capability::gates, Capability::timing, Capability::clock};
  spec.counters = wake_counters();
  // tail_seconds is roughly the time needed to collect enough calls for a p99.
  const auto length = spec.axis<std::chrono::nanoseconds>("length");
  if (length >= 1ms) spec.tail_seconds = length >= 20ms ? 6 : 0.35;
}

void measure_wake_up(Case& c, const WaitMethod& method) {
  const WakeTimer timer{c, c.axis<std::chrono::nanoseconds>("length"), method.event_waiting};
  const auto wait = [&] {
    method.wait(timer.stream, timer.end);
    return Clock::now();
  };
  c.sample_calls(1, [&] { return timer.time([] {}, wait); });
}

}  // namespace streamgauge::bench
