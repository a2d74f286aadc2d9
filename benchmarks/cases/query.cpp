// The query family measures the cost of checking whether work is complete.
#include "harness/case.h"

namespace streamgauge::bench {
namespace {

constexpr int calls = 1000;

template <class Subject>
Duration time_query(const Subject& subject, bool expect_done) {
  int done = 0;
  const auto cost = time_batch(calls, [&](int) { done += subject.query() ? 1 : 0; });
  require(done == (expect_done ? calls : 0),
          expect_done ? "every query reports completion" : "every query reports pending work");
  return cost;
}

STREAMGAUGE_CASE("query/stream/idle", "Host time of a query on an idle stream that has run work.",
                 .core = true) {
  const Stream stream = c.stream("idle");
  stream.launch();
  stream.synchronize();
  c.sample(calls, [&] { return time_query(stream, /*expect_done=*/true); });
}

STREAMGAUGE_CASE("query/stream/busy", "Host time of a query on a stream that is blocked by a gate.",
                 .core = true, .needs = {Capability::gates}) {
  const Stream stream = c.stream("gated");
  c.sample(calls, [&] {
    return behind_gate(stream, [&] { return time_query(stream, /*expect_done=*/false); });
  });
}

STREAMGAUGE_CASE("query/event/complete", "Host time of a query on a complete, untimed event.",
                 .core = true) {
  const Stream stream = c.stream("idle");
  const Event event{c.device()};
  stream.launch();
  event.record(stream);
  event.synchronize();
  c.sample(calls, [&] { return time_query(event, /*expect_done=*/true); });
}

STREAMGAUGE_CASE("query/event/no_launch",
                 "Host time of a query on a complete, untimed event of a stream that never had a "
                 "launch.",
                 .core = true) {
  const Stream stream = c.stream("unused");
  const Event event{c.device()};
  event.record(stream);
  event.synchronize();
  c.sample(calls, [&] { return time_query(event, /*expect_done=*/true); });
}

STREAMGAUGE_CASE("query/event/pending", "Host time of a query on an untimed event behind a gate.",
                 .core = true, .needs = {Capability::gates}) {
  const Stream stream = c.stream("gated");
  const Event event{c.device()};
  c.sample(calls, [&] {
    return behind_gate(stream, [&] {
      event.record(stream);
      return time_query(event, /*expect_done=*/false);
    });
  });
}

STREAMGAUGE_CASE("query/event/never_recorded",
                 "Host time of a query on an event that was never recorded.", .core = true) {
  const Event event{c.device()};
  c.sample(calls, [&] { return time_query(event, /*expect_done=*/true); });
}

}  // namespace
}  // namespace streamgauge::bench
