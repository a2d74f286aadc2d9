// The sync family measures the round trip of launching work and waiting for it.
#include "harness/case.h"
#include "harness/cores.h"

namespace streamgauge::bench {
namespace {

STREAMGAUGE_CASE("sync/round_trip", "Host time of a launch and a stream synchronize.", .core = true,
                 .counters = cpu_counters()) {
  constexpr int trips = 64;
  const Stream stream = c.stream("work");
  c.sample(trips, [&] {
    return time_batch(trips, [&](int) {
      stream.launch();
      stream.synchronize();
    });
  });
}

STREAMGAUGE_CASE("sync/crowded",
                 "Host time per stream of launching on twice as many streams as cores, and then "
                 "synchronizing each of them.",
                 .counters = cpu_counters() + Counters{{"streams", "streams", "neither"}}) {
  constexpr int trips = 8;
  const int count = crowd_size();
  const auto streams = c.streams(count, "work");
  const auto trip = [&](int) {
    for (const auto& stream : streams) stream.launch();
    for (const auto& stream : streams) stream.synchronize();
  };
  c.sample(trips * count, [&] { return time_batch(trips, trip) / count; });
  c.counter("streams", count);
}

}  // namespace
}  // namespace streamgauge::bench
