// What does each layer cost? These are our own two; cuda/layer.cpp adds those below them.
#include "cases/layer.h"

#include <streamgauge/host/hooks.h>

#include <array>
#include <map>
#include <vector>

#include "cases/circuit.h"

namespace streamgauge::bench::layer {
namespace {

struct Subject {
  Operation operation;
  const char* name;
  const char* description;
};

constexpr std::array subjects{
    Subject{Operation::query, "query", "a query on a used, drained stream"},
    Subject{Operation::record, "record", "an untimed record on a used, drained stream"},
    Subject{Operation::wait, "wait", "a wait on another stream's complete event"},
    Subject{Operation::synchronize, "synchronize", "synchronizing a used, drained stream"},
};

std::string counter_of(const Layer& above) { return above.name + "_adds_ns"; }

void measure(Case& c, Operation operation, Batch own, const std::optional<Layer>& above) {
  const DeviceGuard guard{c.device()};  // raw calls count on it
  const Scene scene{c};
  if (operation == Operation::wait) prove_order(c.stream("first"), c.stream("second"));
  c.sample(2 * calls, [&] {
    // In the order ABBA, which cancels a drift in the machine's speed and any gain from going
    // second.
    const Duration first = own(scene, operation);
    const Duration both_above =
        above ? above->batch(scene, operation) + above->batch(scene, operation) : Duration{};
    const Duration both = first + own(scene, operation);
    if (above) c.tally(counter_of(*above), (both_above - both).count() / 2);
    return both / 2;
  });
}

std::map<std::string_view, Batch>& concrete_batches() {
  static std::map<std::string_view, Batch> batches;
  return batches;
}

Duration concrete_batch(const Scene& scene, Operation operation) {
  return concrete_batches().at(scene.stream.device().backend().name())(scene, operation);
}

std::optional<std::string> unless_concrete(Device device) {
  if (concrete_batches().contains(device.backend().name())) return std::nullopt;
  return "only the cuda and host back ends are measured through their own types";
}

struct Generic : Objects<Stream, const Event> {
  explicit Generic(const Scene& scene) : Objects{scene.stream, scene.event, scene.complete} {}
};

const Layer generic{"generic", "the generic handles", batch<Generic>};
const bool layers_added =
    add_concrete(host::Hooks::name, batch<Concrete<host::Hooks>>) &&
    add_layer({"concrete", "the back end's own types", concrete_batch}, generic, unless_concrete) &&
    add_layer(generic, std::nullopt);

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

Scene::Scene(const Case& c)
    : stream{c.stream("idle")}, other{c.stream("other")}, event{c.device()}, complete{c.device()} {
  stream.launch();
  other.launch();
  complete.record(other);
  stream.synchronize();
  complete.synchronize();
}

bool add_layer(const Layer& layer, const std::optional<Layer>& above,
               const std::function<std::optional<std::string>(Device)>& unless) {
  std::vector<CounterSpec> counters;
  if (above) counters.push_back({counter_of(*above), "ns", "neither"});
  for (const Subject& subject : subjects) {
    add_case({.run = [=](Case& c) { measure(c, subject.operation, layer.batch, above); },
              .name = std::string{"layer/"} + subject.name + '/' + layer.name,
              .description = std::string{"Host time of "} + subject.description + ", through " +
                             layer.description + '.',
              .unless = unless,
              .counters = counters});
  }
  return true;
}

bool add_concrete(std::string_view backend, Batch batch) {
  return concrete_batches().emplace(backend, batch).second;
}

}  // namespace streamgauge::bench::layer
