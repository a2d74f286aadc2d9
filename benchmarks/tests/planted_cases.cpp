// These cases perform $PLANTED_PERCENT percent more operations than they count. That is a real
// slowdown of a known size, which scripts/gpu-check must find with a duel on a machine that has no
// compiler.
#include <cstdlib>

#include "harness/case.h"

namespace streamgauge::bench {
namespace {

template <class Operation>
void sample_planted(Case& c, Operation operation) {
  constexpr int counted = 100;
  const char* const percent = std::getenv("PLANTED_PERCENT");
  const int done = counted + (percent != nullptr ? std::stoi(percent) : 0);
  c.sample(counted, [&] { return time_batch(done, operation) * done / counted; });
}

STREAMGAUGE_CASE("planted/query", "Host time of a query on a complete event.") {
  const Stream stream = c.stream("idle");
  const Event event{c.device()};
  event.record(stream);
  event.synchronize();
  sample_planted(c, [&](int) { require(event.query(), "every query reports completion"); });
}

STREAMGAUGE_CASE("planted/round_trip", "Host time of a launch and a stream synchronize.") {
  const Stream stream = c.stream("work");
  sample_planted(c, [&](int) {
    stream.launch();
    stream.synchronize();
  });
}

}  // namespace
}  // namespace streamgauge::bench
