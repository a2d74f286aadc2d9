// Runs the body of a case, and takes its samples.
#pragma once

#include <streamgauge/bench.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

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
  std::vector<std::string> notes;  // Those of Case::time.
  std::string warning;             // A summary of the notes that cast doubt on the time.
};

// Called after the warm-up and before the first sample, with the number of operations that will be
// measured.
using OnStart = std::function<void(std::int64_t operations)>;

// Throws if the case's premise does not hold or the device fails, so that a broken case reports an
// error instead of a wrong time.
Measurement run_case(const CaseSpec& spec, Device device, Plan& plan, OnStart on_start = {});

}  // namespace streamgauge::bench
