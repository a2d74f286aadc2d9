// What does a launch cost?
#include "harness/case.h"

namespace streamgauge::bench {
namespace {

STREAMGAUGE_CASE("launch/throughput", "Host time per launch of a burst, until it has drained.") {
  constexpr int launches = 512;
  const Stream stream = c.stream("work");
  c.sample(launches, [&] {
    const auto start = Clock::now();
    for (int i = 0; i < launches; ++i) stream.launch();
    stream.synchronize();
    return Duration{Clock::now() - start} / launches;
  });
}

}  // namespace
}  // namespace streamgauge::bench
