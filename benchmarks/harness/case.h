// This header provides everything that a file of cases needs.
#pragma once

#include <streamgauge/streamgauge.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "harness/catalogue.h"
#include "harness/statistics.h"
#include "harness/stopwatch.h"

namespace streamgauge::bench {

// How long a case is measured. The number of samples is chosen during the first warm-up and then
// reused, because Google Benchmark's statistics assume that all repetitions have the same length.
struct Plan {
  Duration budget;
  std::optional<std::int64_t> samples{};
  Duration min_warm_up{};                    // It applies only to the first warm-up.
  std::optional<std::int64_t> operations{};  // Measure at least this many, instead of the budget.
};

struct Measurement {
  Duration cost{};  // The time of one operation.
  std::map<std::string, double> counters;
};

// One run of a case. The case's body creates its objects and then calls `sample` or `sample_calls`
// exactly once.
class Case {
 public:
  // Called after the warm-up and before the first sample, with the number of operations that will
  // be measured.
  using OnStart = std::function<void(std::int64_t operations)>;

  // Throws if the case's premise does not hold or the device fails, so that a broken case reports
  // an error instead of a wrong time.
  static Measurement run(const CaseSpec& spec, Device device, Plan& plan, OnStart on_start = {});

  Device device() const noexcept { return device_; }
  const std::string& name() const noexcept { return spec_.name; }
  // Returns this case's value on an axis. See CaseSpec::axis.
  template <class Value = std::int64_t>
  Value axis(const std::string& axis_name) const {
    return spec_.axis<Value>(axis_name);
  }

  // These create streams, and name them for profilers.
  Stream stream(std::string_view role, StreamOptions options = {}) const;
  std::vector<Stream> streams(int count, std::string_view role, StreamOptions options = {}) const;
  std::vector<Event> events(int count, Timing timing = Timing::off) const;

  // Calls `take` repeatedly, first to warm up and then until the time budget is spent. Each call
  // must perform `operations` operations and return the time of one. Reports and returns the
  // median, which is robust against occasional preemption. If the case declares cpu_counters() and
  // does not tally them itself, they cover everything that `take` does.
  Duration sample(int operations, const std::function<Duration()>& take);
  // Like `sample`, but for cases in which tail latency matters. `take` returns the time of each of
  // its `calls`. Reports their interquartile mean and tail_counters().
  Duration sample_calls(int calls, const std::function<std::vector<Duration>()>& take);

  void counter(const std::string& name, double value) { counters_[name] = value; }
  // Call this from `take`. The counter becomes the median of the values tallied after the warm-up.
  void tally(const std::string& name, double value) { tallies_[name].emplace_back(value); }

 private:
  using Estimator = Duration (*)(std::vector<Duration>);

  Case(const CaseSpec& spec, Device device, Plan& plan, OnStart on_start);
  void warm_up(int operations, int min_samples, const std::function<void()>& take);
  void repeat_with_cpu(std::int64_t samples, int operations, const std::function<void()>& take);
  Duration measure(int operations, int min_samples, Estimator estimator,
                   const std::function<void()>& take);

  const CaseSpec& spec_;
  Device device_;
  Plan& plan_;
  OnStart on_start_;
  std::vector<Duration> readings_;
  std::map<std::string, std::vector<Duration>> tallies_;
  std::optional<Duration> cost_;
  std::map<std::string, double> counters_;
};

// Fails the case if `holds` is false. `premise` completes the sentence "expected that ...".
void require(bool holds, const char* premise);
// Repeats `attempt` until it returns true, and fails the case after five seconds. Use it for a
// premise that takes time to become true, or that a preemption can break.
void retry_until(const char* premise, const std::function<bool()>& attempt);

// Synchronizes the device if the case throws. Declare it after the objects that queued work uses,
// so that they are not destroyed while that work is pending.
class DrainAtExit {
 public:
  explicit DrainAtExit(Device device) : device_{device} {}
  ~DrainAtExit();
  DrainAtExit(const DrainAtExit&) = delete;
  DrainAtExit& operator=(const DrainAtExit&) = delete;

 private:
  Device device_;
};

// Blocks until the stream has reached the gate.
void wait_until_entered(const Gate& gate, const Stream& stream);

inline probe::Spin spin_for(std::chrono::nanoseconds length) { return {length.count()}; }

// Calls `during` while the stream is blocked by a gate that expires after `timeout`, and then
// synchronizes the stream. If a call blocks behind the gate, the timeout releases it.
void behind_expiring_gate(const Stream& stream, std::chrono::milliseconds timeout,
                          const std::function<void(const Gate&)>& during);

// Calls `during` while the stream is blocked by a gate. Then opens the gate, synchronizes the
// stream and returns the result of `during`.
template <class During>
auto behind_gate(const Stream& stream, During during) {
  Gate gate{stream};
  wait_until_entered(gate, stream);
  auto result = during();
  gate.open();
  stream.synchronize();
  return result;
}

}  // namespace streamgauge::bench
