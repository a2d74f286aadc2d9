// What does a dependency between streams cost?
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cases/circuit.h"
#include "cases/parameter.h"
#include "harness/cores.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;

// Where streams are threads, two that share a core would time the kernel's scheduler.
Circuit on_own_cores(std::vector<Stream> streams, Timing timing = Timing::off) {
  pin_to_different_cores(streams);
  return Circuit{std::move(streams), timing};
}

void sample(Case& c, Circuit circuit, const Shape& shape) {
  const ShapeTimer timer{std::move(circuit), shape};
  c.sample(timer.repetitions(), [&] { return timer.time(); });
}

CaseSpec dependency_case(const std::string& name, std::string description, int streams,
                         std::function<void(Case&)> run) {
  return {.run = std::move(run),
          .name = "dependency/" + name,
          .description = std::move(description),
          .needs = {Capability::gates, Capability::timing},
          .revision = 2,
          .cores = for_streams(streams)};
}

CaseSpec shape_case(const Shape& shape, Timing timing) {
  const char* const kind = timing == Timing::on ? "timed" : "untimed";
  const auto run = [&shape, timing](Case& c) {
    sample(c, on_own_cores(c.streams(shape.streams, "stream"), timing), shape);
  };
  return dependency_case(fmt::format("{}/{}", shape.name, kind),
                         fmt::format("Device time of {}, by {} events.", shape.description, kind),
                         shape.streams, run);
}

const bool shapes_added = [] {
  for (const auto& shape : shapes()) {
    for (const auto timing : {Timing::off, Timing::on}) add_case(shape_case(shape, timing));
  }
  return true;
}();

// A driver could run a strictly serial chain on one hardware queue, where a hop costs nothing. Here
// both streams have a task at all times, so that would take twice as long, and `overlap` shows it.
void crossed(Case& c) {
  constexpr Length length = 20us;
  const auto unlinked = [&](const Circuit& on) {
    for (const int i : {0, 1}) on.launch(i, spin_for(length));
  };
  const auto linked = [&](const Circuit& on) {
    unlinked(on);
    on.exchange(0, 1);
  };
  const Circuit circuit = on_own_cores(c.streams(2, "stream"));
  const ShapeTimer with_hops{circuit, {.operations = 6, .queue = linked}, 24};
  const ShapeTimer without{circuit, {.operations = 6, .queue = unlinked}, 24};
  c.sample(with_hops.repetitions(), [&] {
    const Duration without_hops = without.time();
    const Duration round = with_hops.time();
    c.tally("hop_ns", (round - without_hops).count());
    c.tally("overlap", 2 * length / round);
    return round;
  });
}

CaseSpec crossed_case() {
  auto spec = dependency_case("crossed/untimed",
                              "Device time of a task of 20 us on each of two streams, which then "
                              "wait for each other by untimed events.",
                              2, crossed);
  spec.needs.push_back(Capability::clock);
  spec.counters = {{"hop_ns", "ns", "neither"}, {"overlap", "tasks", "higher"}};
  spec.revision = 1;
  return spec;
}

// The same case in a process that has this many hardware queues.
CaseSpec with_connections(CaseSpec spec, int connections) {
  spec.name =
      fmt::format("{}/connections_{}", spec.name.substr(0, spec.name.rfind('/')), connections);
  spec.description.pop_back();
  spec.description += fmt::format(", with CUDA_DEVICE_MAX_CONNECTIONS={}.", connections);
  spec.unless = only_on_cuda();
  spec.environment = {{"CUDA_DEVICE_MAX_CONNECTIONS", std::to_string(connections)}};
  spec.revision = 1;
  return spec;
}

const bool hops_added = [] {
  add_case(crossed_case());
  for (const auto& spec : {crossed_case(), shape_case(shapes().front(), Timing::off)}) {
    for (const int connections : {1, 32}) add_case(with_connections(spec, connections));
  }
  return true;
}();

// The next copy waits for the launch, as it must if it reuses the buffer.
void copy_to_compute(Case& c, int streams) {
  constexpr std::size_t bytes = 4096;
  const Buffer source{c.device(), bytes, Memory::host};
  const Buffer destination{c.device(), bytes};
  std::fill_n(source.data(), bytes, std::byte{1});
  const auto queue = [&](const Circuit& on) {
    on.launch(0, probe::Copy{destination.data(), source.data(), bytes});
    if (streams == 1) return on.launch(0);
    on.signal(0, {1});
    on.launch(1);
    on.signal(1, {0});
  };
  const DrainAtExit drain{c.device()};
  sample(c, on_own_cores(c.streams(streams, "stream")), {.operations = 6, .queue = queue});
}

STREAMGAUGE_CASE("dependency/copy_to_compute/one_stream",
                 "Device time of a copy of 4 KiB from the host and then a launch, on one stream.",
                 .needs = {Capability::gates, Capability::timing, Capability::memory},
                 .revision = 2) {
  copy_to_compute(c, 1);
}

STREAMGAUGE_CASE("dependency/copy_to_compute/two_streams",
                 "Device time of a copy of 4 KiB from the host and a launch, on two streams that "
                 "take turns.",
                 .needs = {Capability::gates, Capability::timing, Capability::memory},
                 .revision = 2, .cores = for_streams(2)) {
  copy_to_compute(c, 2);
}

std::optional<std::string> is_the_only_one(Device device) {
  if (device.backend().device_count() > 1) return std::nullopt;
  return "it needs a second device";
}

STREAMGAUGE_CASE("dependency/across_devices",
                 "Device time of a launch on each of two devices in turn, by untimed events.",
                 .needs = {Capability::gates, Capability::timing}, .unless = is_the_only_one,
                 .revision = 2, .cores = for_streams(2)) {
  Backend& backend = c.device().backend();
  const Device next{backend, (c.device().index() + 1) % backend.device_count()};
  sample(c, on_own_cores({c.stream("here"), Stream{next}}), shapes().front());
}

void second_stream(Case& c, Length length) {
  const probe::Spin task = spin_for(length);
  const auto in_turn = [&](const Circuit& on) {
    on.launch(0, task);
    on.launch(0, task);
  };
  const auto side_by_side = [&](const Circuit& on) {
    on.fork();
    on.launch(0, task);
    on.launch(1, task);
    on.join();
  };
  // Both have the same streams and repetitions, so what those share favours neither.
  const int most = std::max(static_cast<int>(200us / length), 4);
  const Circuit circuit = on_own_cores(c.streams(2, "stream"));
  const ShapeTimer serial{circuit, {.operations = 6, .queue = in_turn}, most};
  const ShapeTimer forked{circuit, {.operations = 6, .queue = side_by_side}, most};
  c.sample(forked.repetitions(), [&] {
    const Duration on_one = serial.time();
    const Duration on_two = forked.time();
    c.tally("serial_ns", on_one.count());
    c.tally("speedup", on_one / on_two);
    return on_two;
  });
}

const bool second_stream_added = [] {
  for (const auto length : {1us, 2us, 5us, 20us, 100us}) {
    auto spec = dependency_case(
        "second_stream/" + in_a_name(length),
        fmt::format("Device time of two tasks of {} on two streams, with their fork and join.",
                    in_words(length)),
        2, [length](Case& c) { second_stream(c, length); });
    spec.needs.push_back(Capability::clock);
    spec.counters = {{"speedup", "x", "higher"}, {"serial_ns", "ns", "neither"}};
    add_case(std::move(spec));
  }
  return true;
}();

}  // namespace
}  // namespace streamgauge::bench
