#pragma once

#include <streamgauge/device.h>
#include <streamgauge/options.h>

#include <iosfwd>
#include <span>
#include <string>

#include "harness/catalogue.h"

namespace streamgauge::bench {

// "0.1" or "0.1s". Throws unless it is a positive time.
Duration parse_seconds(const std::string& text);

// Measures on request, so that the caller knows which case crashed or hung, and can trade short
// slices between two live processes. Writes a line that lists the cases; then answers each line
// "NAME SECONDS" with a line that is a whole result file, until the input ends.
void serve(std::span<const CaseSpec> cases, Device device, std::istream& in, std::ostream& out);

}  // namespace streamgauge::bench
