// What does it cost to wait for the device?
#include "harness/case.h"

namespace streamgauge::bench {
namespace {

STREAMGAUGE_CASE("sync/round_trip", "Host time of a launch and a stream synchronize.") {
  constexpr int trips = 64;
  const Stream stream = c.stream("work");
  c.sample(trips, [&] {
    return time_batch(trips, [&](int) {
      stream.launch();
      stream.synchronize();
    });
  });
}

}  // namespace
}  // namespace streamgauge::bench
