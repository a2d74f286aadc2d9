// All that a file of cases needs.
#pragma once

#include <streamgauge/streamgauge.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "harness/catalogue.h"
#include "harness/stopwatch.h"

namespace streamgauge::bench {

// How long a case is measured. The count is chosen during the first warm-up and then kept, because
// Google Benchmark's statistics take all repetitions to be equally long.
struct Plan {
  Duration budget;
  std::optional<std::int64_t> samples{};
};

struct Measurement {
  Duration cost{};  // of one operation
  std::map<std::string, double> counters;
};

// One run of a case: it sets up its objects, and then calls `sample` once.
class Case {
 public:
  // Told how many operations will be measured, between the warm-up and the first of them.
  using OnStart = std::function<void(std::int64_t operations)>;

  // Throws if the case's premise does not hold or the device fails: an error, never a wrong time.
  static Measurement run(const CaseSpec& spec, Device device, Plan& plan, OnStart on_start = {});

  Device device() const noexcept { return device_; }
  // A new stream, named for profilers.
  Stream stream(std::string_view role) const;
  std::vector<Event> events(int count, Timing timing = Timing::off) const;

  // Calls `take` to warm up and then until the budget is spent. Each call performs `operations` and
  // returns the cost of one. Reports and returns the median, which a few preemptions cannot move.
  Duration sample(int operations, const std::function<Duration()>& take);
  void counter(const std::string& name, double value) { counters_[name] = value; }

 private:
  Case(const CaseSpec& spec, Device device, Plan& plan, OnStart on_start);
  void warm_up(const std::function<Duration()>& take);

  const CaseSpec& spec_;
  Device device_;
  Plan& plan_;
  OnStart on_start_;
  std::optional<Duration> cost_;
  std::map<std::string, double> counters_;
};

// Fails the case unless its premise holds.
void require(bool holds, const char* premise);

// Calls `during` once the stream is running a gate, then opens it and drains the stream.
template <class During>
Duration behind_gate(const Stream& stream, During during) {
  Gate gate{stream};
  const auto deadline = Clock::now() + Gate::default_deadline;
  while (!gate.entered()) {
    stream.query();  // CUDA need not start work otherwise
    require(Clock::now() < deadline || gate.entered(), "the stream reaches its gate");
    std::this_thread::yield();
  }
  const Duration cost = during();
  gate.open();
  stream.synchronize();
  return cost;
}

}  // namespace streamgauge::bench
