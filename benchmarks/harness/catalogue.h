// The catalogue lists every case that is linked into the program.
#pragma once

#include <streamgauge/bench.h>

#include <optional>
#include <string>
#include <vector>

namespace streamgauge::bench {

// Returns the counters of CPU time per operation: cpu_ns for the measuring thread, and
// process_cpu_ns for all threads. If a case declares them and does not tally them itself, they
// cover everything that a sample does.
Counters cpu_counters();
Counters operator+(Counters first, const Counters& second);

// Returns the reason why the case cannot run on a device, or nothing if it can run.
std::optional<std::string> why_skipped(const CaseSpec& spec, Device device);

// Returns one case for each combination of the values of the declaration's axes. Throws
// std::invalid_argument if an axis is invalid.
std::vector<CaseSpec> expand_axes(CaseSpec declaration);

// Returns the cases of all declarations, sorted by family. Throws std::invalid_argument if one of
// them is invalid, or if two have the same name.
std::vector<CaseSpec> make_catalogue(const std::vector<CaseSpec>& declarations);

// Returns the program's cases whose names contain a match of the regular expression. Throws if
// there are none.
std::vector<CaseSpec> find_cases(const std::string& filter);

}  // namespace streamgauge::bench
