// Every case that is linked in. To add one, write STREAMGAUGE_CASE in a file under cases/.
#pragma once

#include <streamgauge/device.h>
#include <streamgauge/options.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "program/unique_name.h"

namespace streamgauge::bench {

class Case;

// A value that a case reports beside its time.
struct CounterSpec {
  std::string name;
  std::string unit;
  std::string better;  // "lower", "higher", "zero" or "neither"

  bool operator==(const CounterSpec&) const = default;
};

using Counters = std::vector<CounterSpec>;

// p50_ns, p99_ns, max_ns and calls. A run of too few calls has no p99_ns.
Counters tail_counters();
// CPU time for each operation: cpu_ns of the measuring thread, and process_cpu_ns of all threads.
Counters cpu_counters();
Counters operator+(Counters first, const Counters& second);

struct CaseSpec {
  std::function<void(Case&)> run;
  std::string name;         // family/case[/variant]
  std::string description;  // what one operation is; listings, docs and reports all quote it
  std::vector<Capability> needs{};
  // Any other reason not to run on a device, such as only_on_cuda().
  std::function<std::optional<std::string>(Device)> unless{};
  Counters counters{};
  // For Case::sample_calls: given at least this long, it takes enough calls for a p99, however long
  // they take. Set it to about that time where a brief run could not afford them.
  double tail_seconds = 0;
  // Process-wide settings, without which it is skipped. `streamgauge run` gives each set of them
  // its own processes.
  std::map<std::string, std::string> environment{};
  int revision = 1;  // raised when the meaning changes, so that old results are not compared
  // How many cores it needs on a device, such as for_threads(2). With fewer it is skipped, because
  // threads that take turns on a core would time the kernel's scheduler.
  std::function<int(Device)> cores{};

  // Why the case cannot run on a device, or nothing if it can.
  std::optional<std::string> skip(Device device) const;
};

// For CaseSpec::unless.
std::function<std::optional<std::string>(Device)> only_on_cuda();

// Returns true, so that it can initialise a static.
bool add_case(CaseSpec spec);

// The cases in whose names the regular expression is found, by family. Throws if there are none.
std::vector<CaseSpec> find_cases(const std::string& filter);

}  // namespace streamgauge::bench

// Defines a case. The body sees its Case as `c`; further arguments are CaseSpec's later fields.
#define STREAMGAUGE_CASE(id, sentence, ...)                                                     \
  void STREAMGAUGE_UNIQUE(body)(Case&);                                                         \
  const bool STREAMGAUGE_UNIQUE(added) = add_case(                                              \
      {.run = STREAMGAUGE_UNIQUE(body), .name = (id), .description = (sentence), __VA_ARGS__}); \
  void STREAMGAUGE_UNIQUE(body)(Case & c)
