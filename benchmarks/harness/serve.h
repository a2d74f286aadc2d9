#pragma once

#include <streamgauge/device.h>
#include <streamgauge/options.h>

#include <iosfwd>
#include <span>
#include <string>

#include "harness/catalogue.h"
#include "harness/sampler.h"

namespace streamgauge::bench {

// Parses a time such as "0.1" or "0.1s". Throws if it is negative or not finite.
Duration parse_seconds(const std::string& text);

// Measures cases on request. This lets the caller identify a case that crashes or hangs, and
// alternate short measurements between two running processes. The first line of output lists the
// cases. Each input line "NAME SECONDS" is then answered with one line that contains a complete
// result file in nanoseconds, until the input ends. Each case follows `plan`, and SECONDS replaces
// the plan's length unless `keep_length` is set.
void serve(std::span<const CaseSpec> cases, Device device, const Plan& plan, bool keep_length,
           std::istream& in, std::ostream& out);

}  // namespace streamgauge::bench
