// The catalogue lists every case that is linked into the program. To add a case, write
// STREAMGAUGE_CASE in its family's file under cases/.
#pragma once

#include <streamgauge/device.h>
#include <streamgauge/options.h>

#include <any>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "harness/axis.h"
#include "program/unique_name.h"

namespace streamgauge::bench {

class Case;

// A value that a case reports in addition to its time.
struct CounterSpec {
  std::string name;
  std::string unit;
  std::string better;  // "lower", "higher", "zero" or "neither"

  bool operator==(const CounterSpec&) const = default;
};

using Counters = std::vector<CounterSpec>;

// Returns p50_ns, p99_ns, max_ns and calls. A run with too few calls omits p99_ns.
Counters tail_counters();
// Returns the counters of CPU time per operation: cpu_ns for the measuring thread, and
// process_cpu_ns for all threads.
Counters cpu_counters();
Counters operator+(Counters first, const Counters& second);

struct CaseSpec {
  std::function<void(Case&)> run;
  // The form is family/case[/variant]. `{AXIS}` is replaced with the label of that axis's value.
  // An axis that the name does not mention is appended as /AXIS:LABEL.
  std::string name;
  // Describes one operation, for listings, docs and reports. It can also contain `{AXIS}`.
  std::string description;
  // One case is generated for each combination of values, and the last axis varies fastest. In a
  // generated case, each axis has exactly one value.
  std::vector<Axis> axes{};
  // `streamgauge run` measures core cases first and in every round. The other cases take turns.
  bool core = false;
  std::vector<Capability> needs{};
  // Returns any other reason to skip the case on a device. An example is is_not_cuda.
  std::function<std::optional<std::string>(Device)> skip_if{};
  Counters counters{};
  // If the time budget is at least this long, Case::sample_calls takes enough calls for a p99, even
  // if that exceeds the budget. For a slow case, set it to about the time that those calls need.
  double tail_seconds = 0;
  // The case is skipped unless these environment variables have these values. `streamgauge run`
  // starts separate processes for each distinct environment.
  std::map<std::string, std::string> environment{};
  // Increase this when the meaning of the case changes, so that old results are not compared.
  int revision = 1;
  // Returns the number of CPU cores that the case needs. An example is for_threads(2). With fewer
  // cores the case is skipped, because it would measure the operating system's scheduler.
  std::function<int(Device)> min_cores{};
  // Called on each generated case, to set the fields that depend on the values of its axes.
  std::function<void(CaseSpec&)> configure{};
  // The name with `{AXIS}` in place of each number, which expand_axes sets. It identifies the cases
  // that form one curve in a plot. Variants are different curves, so their labels stay in it.
  std::string name_template{};

  // Returns a generated case's value on an axis: an integer, std::chrono::nanoseconds or a
  // variant's object. Throws std::logic_error if there is no such axis, or if it has another type.
  template <class Value = std::int64_t>
  Value axis(const std::string& axis_name) const {
    for (const Axis& each : axes) {
      if (each.name != axis_name) continue;
      const AxisValue& value = each.values.at(0);
      if (const auto* const payload = std::any_cast<Value>(&value.payload)) return *payload;
      if constexpr (std::is_integral_v<Value>) {
        if (value.number) return static_cast<Value>(*value.number);
      }
    }
    throw std::logic_error{"the case has no axis '" + axis_name + "' of the requested type"};
  }

  // Returns the reason why the case cannot run on a device, or nothing if it can run.
  std::optional<std::string> skip(Device device) const;
};

// A value for CaseSpec::skip_if.
std::optional<std::string> is_not_cuda(Device device);

// Returns one case for each combination of the values of the declaration's axes.
std::vector<CaseSpec> expand_axes(CaseSpec declaration);

// Adds the declaration's cases to the catalogue. Returns true, so that it can initialise a static.
bool add_case(CaseSpec declaration);

// Returns the cases whose names contain a match of the regular expression, sorted by family. Throws
// if there are none.
std::vector<CaseSpec> find_cases(const std::string& filter);

}  // namespace streamgauge::bench

// Defines a case, whose body receives its Case as `c`. Further arguments are designated
// initialisers for the fields of CaseSpec.
#define STREAMGAUGE_CASE(id, sentence, ...)                                                     \
  void STREAMGAUGE_UNIQUE(body)(Case&);                                                         \
  const bool STREAMGAUGE_UNIQUE(added) = add_case(                                              \
      {.run = STREAMGAUGE_UNIQUE(body), .name = (id), .description = (sentence), __VA_ARGS__}); \
  void STREAMGAUGE_UNIQUE(body)(Case & c)
