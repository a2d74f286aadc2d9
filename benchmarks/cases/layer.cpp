// Measures the generic handles and each back end's own types. cuda/layer.cpp adds the layers below.
#include "cases/layer.h"

#include <streamgauge/host/hooks.h>

#include <map>
#include <string>

#include "cases/support/stream_group.h"

namespace streamgauge::bench::layer {
namespace {

std::map<std::string_view, Batch>& concrete_batches() {
  static std::map<std::string_view, Batch> batches;
  return batches;
}

Duration concrete_batch(const Fixture& fixture, Operation operation) {
  return concrete_batches().at(fixture.stream.device().backend().name())(fixture, operation);
}

std::optional<std::string> lacks_concrete_types(Device device) {
  if (concrete_batches().contains(device.backend().name())) return std::nullopt;
  return "only the cuda and host back ends are measured through their own types";
}

struct Generic : Objects<Stream, const Event> {
  explicit Generic(const Fixture& fixture)
      : Objects{fixture.stream, fixture.event, fixture.complete} {}
};

const bool host_added = add_concrete(host::Hooks::name, batch<Concrete<host::Hooks>>);

STREAMGAUGE_CASE("layer/{operation}/concrete",
                 "Host time of {operation}, through the back end's own types.",
                 .axes = {operation_axis()}, .skip_if = lacks_concrete_types,
                 .counters = {{"generic_adds_ns", "ns", "neither"}}) {
  measure(c, concrete_batch, LayerAbove{batch<Generic>, "generic_adds_ns"});
}

STREAMGAUGE_CASE("layer/{operation}/generic",
                 "Host time of {operation}, through the generic handles.",
                 .axes = {operation_axis()}) {
  measure(c, batch<Generic>);
}

STREAMGAUGE_CASE("layer/current_stream/generic",
                 "Host time of looking up the current device's current stream.") {
  const Stream stream = c.stream("current");
  const StreamGuard guard{stream};
  c.sample(calls, [&] {
    int others = 0;
    const auto cost = time_batch(calls, [&](int) { others += current_stream() == stream ? 0 : 1; });
    require(others == 0, "the guard's stream is current");
    return cost;
  });
}

STREAMGAUGE_CASE("layer/guard/generic",
                 "Host time of entering and leaving a stream guard, on the current device.") {
  const Stream stream = c.stream("guarded");
  const DeviceGuard device{c.device()};
  c.sample(calls, [&] { return time_batch(calls, [&](int) { const StreamGuard guard{stream}; }); });
}

}  // namespace

Fixture::Fixture(const Case& c)
    : stream{c.stream("idle")}, other{c.stream("other")}, event{c.device()}, complete{c.device()} {
  stream.launch();
  other.launch();
  complete.record(other);
  stream.synchronize();
  complete.synchronize();
}

Axis operation_axis() {
  return {
      "operation",
      {{"query", "querying an idle stream that has run work", Operation::query},
       {"record", "recording an untimed event on an idle stream that has run work",
        Operation::record},
       {"wait", "making a stream wait for another stream's complete event", Operation::wait},
       {"synchronize", "synchronizing an idle stream that has run work", Operation::synchronize}}};
}

void measure(Case& c, Batch own, const std::optional<LayerAbove>& above) {
  const auto operation = c.axis<Operation>("operation");
  const DeviceGuard guard{c.device()};  // Direct CUDA calls use the current device.
  const Fixture fixture{c};
  if (operation == Operation::wait) prove_order(c.stream("first"), c.stream("second"));
  c.sample(2 * calls, [&] {
    // The order ABBA cancels any drift in the machine's speed, and any advantage of running second.
    const Duration first = own(fixture, operation);
    const Duration both_above =
        above ? above->batch(fixture, operation) + above->batch(fixture, operation) : Duration{};
    const Duration both = first + own(fixture, operation);
    if (above) c.tally(above->counter, (both_above - both).count() / 2);
    return both / 2;
  });
}

bool add_concrete(std::string_view backend, Batch batch) {
  return concrete_batches().emplace(backend, batch).second;
}

}  // namespace streamgauge::bench::layer
