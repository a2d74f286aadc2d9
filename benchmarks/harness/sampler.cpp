#include "harness/sampler.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <utility>

#include "core/timer.h"
#include "harness/case.h"
#include "harness/cpu_stopwatch.h"
#include "harness/statistics.h"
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

class Sampler final : public Case {
 public:
  Sampler(const CaseSpec& spec, Device device, Plan& plan, OnStart on_start)
      : Case{spec, device}, plan_{plan}, on_start_{std::move(on_start)} {}

  Duration time(const Stream& stream, const std::function<void()>& work,
                const TimeOptions& options) override;
  Duration sample(int operations, const std::function<Duration()>& take) override;
  Duration sample_calls(int calls, const std::function<std::vector<Duration>()>& take) override;
  void set_bytes(std::int64_t bytes) override { set_amount("bytes", bytes); }
  void set_items(std::int64_t items) override { set_amount("items", items); }
  void counter(const std::string& name, double value) override { result_.counters[name] = value; }
  void tally(const std::string& name, double value) override { tallies_[name].emplace_back(value); }

  Measurement finish();

 private:
  using Estimator = Duration (*)(std::vector<Duration>);

  void set_amount(const char* things, std::int64_t amount);
  void warm_up(int operations, int min_samples, const std::function<void()>& take);
  void repeat_with_cpu(std::int64_t samples, int operations, const std::function<void()>& take);
  // Warms up, takes the planned samples and returns their number.
  std::int64_t take_samples(int operations, int min_samples, const std::function<void()>& take);
  Duration measure(int operations, int min_samples, Estimator estimator,
                   const std::function<void()>& take);
  Duration conclude(Duration cost);

  Plan& plan_;
  OnStart on_start_;
  std::vector<Duration> readings_;
  std::map<std::string, std::vector<Duration>> tallies_;
  std::map<std::string, std::int64_t> amounts_;
  bool measured_ = false;
  Measurement result_;
};

Measurement Sampler::finish() {
  if (!measured_) {
    throw std::logic_error{"the case took no samples; call c.time, c.sample or c.sample_calls"};
  }
  const double seconds = std::chrono::duration<double>{result_.cost}.count();
  for (const auto& [things, amount] : amounts_) {
    if (seconds > 0) counter(things + "_per_second", static_cast<double>(amount) / seconds);
  }
  return std::move(result_);
}

void Sampler::set_amount(const char* things, std::int64_t amount) {
  if (amount < 0) {
    throw std::invalid_argument{
        fmt::format("an operation cannot process {} {}; give at least 0", amount, things)};
  }
  amounts_[things] = amount;
}

void Sampler::warm_up(int operations, int min_samples, const std::function<void()>& take) {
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
void Sampler::repeat_with_cpu(std::int64_t samples, int operations,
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

std::int64_t Sampler::take_samples(int operations, int min_samples,
                                   const std::function<void()>& take) {
  if (measured_) {
    throw std::logic_error{"the case measures twice; use an axis or a second case instead"};
  }
  if (operations < 1) throw std::invalid_argument{"a sample needs at least one operation"};
  enter_phase("warm up");
  warm_up(operations, min_samples, take);
  const bool measures_cpu = !tallies_.contains("cpu_ns") &&
                            std::ranges::count(spec_.counters, "cpu_ns", &CounterSpec::name) > 0;
  readings_.clear();
  tallies_.clear();

  enter_phase("measure");
  const std::int64_t samples = plan_.samples.value_or(0);
  if (on_start_) on_start_(samples * operations);
  if (measures_cpu) {
    repeat_with_cpu(samples, operations, take);
  } else {
    repeat(samples, take);
  }
  return samples;
}

Duration Sampler::measure(int operations, int min_samples, Estimator estimator,
                          const std::function<void()>& take) {
  auto samples = take_samples(operations, min_samples, take);
  // A case that subtracts two times can get a negative result if a burst of noise hits its few
  // samples. More samples outweigh the burst.
  for (; estimator(readings_) < Duration::zero() && samples < max_samples_for_retry; samples *= 2) {
    repeat(samples, take);
  }
  return conclude(estimator(readings_));
}

Duration Sampler::conclude(Duration cost) {
  enter_phase("tear down");
  for (auto& [name, values] : tallies_) counter(name, median(std::move(values)).count());
  require(cost >= Duration::zero(), "the measured time is larger than the noise");
  measured_ = true;
  return result_.cost = cost;
}

// A batch counts as one operation of the plan. Its size can differ between repetitions, whereas
// Google Benchmark needs the same number of iterations in each.
Duration Sampler::time(const Stream& stream, const std::function<void()>& work,
                       const TimeOptions& options) {
  enter_phase("warm up");
  const DrainAtExit drain{stream.device()};
  if (std::ranges::count(spec_.counters, "cpu_ns", &CounterSpec::name) > 0) {
    throw std::logic_error{"the counter cpu_ns is reserved for c.sample; choose another name"};
  }
  Timer timer{work, stream, options};
  const auto samples = take_samples(1, min_sample_count, [&] { timer.measure_batch(); });
  auto [report, warning] = timer.summarize(static_cast<int>(samples));
  result_.notes = std::move(report.notes);
  result_.warning = std::move(warning);
  // The body destroys its buffers next, and `work` may have left another stream running.
  synchronize(stream.device());
  return conclude(report.median);
}

Duration Sampler::sample(int operations, const std::function<Duration()>& take) {
  return measure(operations, min_sample_count, median, [&] { readings_.push_back(take()); });
}

Duration Sampler::sample_calls(int calls, const std::function<std::vector<Duration>()>& take) {
  const bool has_time = plan_.budget >= std::chrono::duration<double>{spec_.tail_seconds};
  const int for_p99 = has_time && calls > 0 ? (readings_for_p99 + calls - 1) / calls : 0;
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

}  // namespace

Measurement run_case(const CaseSpec& spec, Device device, Plan& plan, OnStart on_start) {
  const trace::Range whole{spec.name};
  const trace::Range phase{"set up"};
  Sampler sampler{spec, device, plan, std::move(on_start)};
  spec.run(sampler);
  // Attribute any asynchronous failure to this case, and keep its work from slowing the next one.
  synchronize(device);
  return sampler.finish();
}

}  // namespace streamgauge::bench
