#include "harness/case.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <exception>
#include <stdexcept>
#include <utility>

#include "harness/cpu_stopwatch.h"
#include "harness/trace.h"

namespace streamgauge::bench {
namespace {

using WallClock = std::chrono::steady_clock;

constexpr double warm_up_share = 0.2;
constexpr int min_sample_count = 3;
constexpr double max_sample_count = 1e6;
constexpr std::int64_t max_samples_for_retry = 200;
constexpr std::int64_t max_cpu_intervals = 9;

void repeat(std::int64_t times, const std::function<void()>& take) {
  for (std::int64_t i = 0; i < times; ++i) take();
}

// A case's profiler range always contains exactly one open range, which names the current phase.
void enter_phase(const char* phase) {
  trace::pop();
  trace::push(phase);
}

}  // namespace

Case::Case(const CaseSpec& spec, Device device, Plan& plan, OnStart on_start)
    : spec_{spec}, device_{device}, plan_{plan}, on_start_{std::move(on_start)} {}

Measurement Case::run(const CaseSpec& spec, Device device, Plan& plan, OnStart on_start) {
  const trace::Range whole{spec.name};
  const trace::Range phase{"set up"};
  Case c{spec, device, plan, std::move(on_start)};
  spec.run(c);
  // Attribute any asynchronous failure to this case, and keep its work from slowing the next one.
  synchronize(device);
  if (!c.cost_) throw std::logic_error{"the case took no samples"};
  return {*c.cost_, std::move(c.counters_)};
}

Stream Case::stream(std::string_view role, StreamOptions options) const {
  Stream stream{device_, options};
  trace::name_stream(stream, fmt::format("{} {}", spec_.name, role));
  return stream;
}

std::vector<Stream> Case::streams(int count, std::string_view role, StreamOptions options) const {
  std::vector<Stream> streams;
  streams.reserve(count);
  for (int i = 0; i < count; ++i) streams.push_back(stream(fmt::format("{} {}", role, i), options));
  return streams;
}

std::vector<Event> Case::events(int count, Timing timing) const {
  std::vector<Event> events;
  events.reserve(count);
  for (int i = 0; i < count; ++i) events.emplace_back(device_, timing);
  return events;
}

void Case::warm_up(int operations, int min_samples, const std::function<void()>& take) {
  take();  // The first call may load kernels and start threads, so it is not timed.
  const auto start = WallClock::now();
  int taken = 0;
  Duration spent{};
  const Duration length =
      std::max<Duration>(plan_.budget * warm_up_share, std::exchange(plan_.min_warm_up, {}));
  while (taken == 0 || spent < length) {
    take();
    ++taken;
    spent = WallClock::now() - start;
  }
  if (plan_.samples) return;
  if (plan_.operations) {
    plan_.samples = std::max<std::int64_t>(((*plan_.operations - 1) / operations) + 1, min_samples);
    return;
  }
  const double affordable = taken * plan_.budget * (1 - warm_up_share) / spent;
  plan_.samples =
      static_cast<std::int64_t>(std::clamp<double>(affordable, min_samples, max_sample_count));
}

// Reads the CPU clocks once per group of samples, because reading them can take as long as a
// sample.
void Case::repeat_with_cpu(std::int64_t samples, int operations,
                           const std::function<void()>& take) {
  CpuStopwatch cpu;
  for (auto intervals = std::min(samples, max_cpu_intervals); intervals > 0; --intervals) {
    const auto length = samples / intervals;
    cpu.restart();
    repeat(length, take);
    const auto [thread, process] = cpu.read();
    tally("cpu_ns", (thread / length / operations).count());
    tally("process_cpu_ns", (process / length / operations).count());
    samples -= length;
  }
}

Duration Case::measure(int operations, int min_samples, Estimator estimator,
                       const std::function<void()>& take) {
  enter_phase("warm up");
  warm_up(operations, min_samples, take);
  const bool measures_cpu = !tallies_.contains("cpu_ns") &&
                            std::ranges::count(spec_.counters, "cpu_ns", &CounterSpec::name) > 0;
  readings_.clear();
  tallies_.clear();

  enter_phase("measure");
  std::int64_t samples = plan_.samples.value_or(0);
  if (on_start_) on_start_(samples * operations);
  if (measures_cpu) {
    repeat_with_cpu(samples, operations, take);
  } else {
    repeat(samples, take);
  }
  // A case that subtracts two times can get a negative result if a burst of noise hits its few
  // samples. More samples outweigh the burst.
  for (; estimator(readings_) < Duration::zero() && samples < max_samples_for_retry; samples *= 2) {
    repeat(samples, take);
  }

  enter_phase("tear down");
  for (auto& [name, values] : tallies_) counter(name, median(std::move(values)).count());
  cost_ = estimator(readings_);
  require(*cost_ >= Duration::zero(), "the measured time is larger than the noise");
  return *cost_;
}

Duration Case::sample(int operations, const std::function<Duration()>& take) {
  return measure(operations, min_sample_count, median, [&] { readings_.push_back(take()); });
}

Duration Case::sample_calls(int calls, const std::function<std::vector<Duration>()>& take) {
  const bool has_time = plan_.budget >= std::chrono::duration<double>{spec_.tail_seconds};
  const int for_p99 = has_time ? (readings_for_p99 + calls - 1) / calls : 0;
  const Duration cost =
      measure(calls, std::max(min_sample_count, for_p99), interquartile_mean, [&] {
        const auto each = take();
        readings_.insert(readings_.end(), each.begin(), each.end());
      });
  const auto report = [&](const char* name, int percent) {
    counter(name, std::max(percentile(readings_, percent).count(), 0.0));
  };
  report("p50_ns", 50);
  if (std::ssize(readings_) >= readings_for_p99) report("p99_ns", 99);
  report("max_ns", 100);
  counter("calls", static_cast<double>(readings_.size()));
  return cost;
}

void require(bool holds, const char* premise) {
  if (holds) return;
  throw std::runtime_error{
      fmt::format("the case's premise does not hold: expected that {}", premise)};
}

void retry_until(const char* premise, const std::function<bool()>& attempt) {
  const auto deadline = WallClock::now() + Gate::default_deadline;
  for (bool in_time = true; !attempt(); in_time = WallClock::now() < deadline) {
    require(in_time, premise);
  }
}

DrainAtExit::~DrainAtExit() {
  if (std::uncaught_exceptions() == 0) return;  // A successful case leaves no pending work.
  try {
    synchronize(device_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // Another exception is already propagating.
  }
}

void wait_until_entered(const Gate& gate, const Stream& stream) {
  retry_until("the stream reaches its gate", [&] {
    if (gate.entered()) return true;
    stream.query();  // CUDA may not start queued work until the stream is queried.
    std::this_thread::yield();
    return false;
  });
}

void behind_expiring_gate(const Stream& stream, std::chrono::milliseconds timeout,
                          const std::function<void(const Gate&)>& during) {
  std::optional<Gate> gate;
  retry_until("launching a gate returns before the gate expires", [&] {
    try {
      return !gate.emplace(stream, timeout).timed_out();
    } catch (const Error& error) {
      if (error.cause() != Cause::gate_timeout) throw;
      return false;
    }
  });
  during(gate.value());
  gate.reset();
  stream.synchronize();
}

}  // namespace streamgauge::bench
