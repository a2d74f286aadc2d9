// The dependency family measures what it costs on the device to make streams depend on each other.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cases/support/connections.h"
#include "cases/support/stream_group.h"
#include "harness/cores.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;

// If streams are CPU threads, two that shared a core would measure the operating system's
// scheduler.
StreamGroup on_own_cores(std::vector<Stream> streams, Timing timing = Timing::off) {
  pin_to_different_cores(streams);
  return StreamGroup{std::move(streams), timing};
}

void sample(Case& c, StreamGroup group, const Shape& shape) {
  const ShapeTimer timer{std::move(group), shape};
  c.sample(timer.repetitions(), [&] { return timer.time(); });
}

void set_cores_for_shape(CaseSpec& spec) {
  spec.min_cores = for_streams(spec.axis<Shape>("shape").streams);
}

STREAMGAUGE_CASE("dependency/{shape}/{events}",
                 "Device time of {shape}, linked by {events} events.",
                 .axes = {shape_axis(),
                          {"events",
                           {{"untimed", "untimed", Timing::off}, {"timed", "timed", Timing::on}}}},
                 .needs = {Capability::gates, Capability::timing}, .revision = 2,
                 .configure = set_cores_for_shape) {
  const auto shape = c.axis<Shape>("shape");
  sample(c, on_own_cores(c.streams(shape.streams, "stream"), c.axis<Timing>("events")), shape);
}

// A driver could run a strictly serial chain on one hardware queue, where a hop between streams
// costs nothing. In this shape both streams always have a task to run, so using one queue would
// double the time, and the counter `overlap` would show it.
void crossed(Case& c) {
  constexpr std::chrono::nanoseconds length = 20us;
  const auto unlinked = [&](const StreamGroup& group) {
    for (const int i : {0, 1}) group.launch(i, spin_for(length));
  };
  const auto linked = [&](const StreamGroup& group) {
    unlinked(group);
    group.exchange(0, 1);
  };
  const StreamGroup group = on_own_cores(c.streams(2, "stream"));
  const ShapeTimer with_hops{group, {.operations = 6, .queue = linked}, 24};
  const ShapeTimer without{group, {.operations = 6, .queue = unlinked}, 24};
  c.sample(with_hops.repetitions(), [&] {
    const Duration without_hops = without.time();
    const Duration round = with_hops.time();
    c.tally("hop_ns", (round - without_hops).count());
    c.tally("overlap", 2 * length / round);
    return round;
  });
}

const Counters crossed_counters{{"hop_ns", "ns", "neither"}, {"overlap", "tasks", "higher"}};

STREAMGAUGE_CASE("dependency/crossed/untimed",
                 "Device time of a 20 us task on each of two streams, which then wait for each "
                 "other through untimed events.",
                 .needs = {Capability::gates, Capability::timing, Capability::clock},
                 .counters = crossed_counters, .min_cores = for_streams(2)) {
  crossed(c);
}

const Axis connections{"connections",
                       {{"connections_1", "CUDA_DEVICE_MAX_CONNECTIONS=1", 1},
                        {"connections_32", "CUDA_DEVICE_MAX_CONNECTIONS=32", 32}}};

STREAMGAUGE_CASE("dependency/crossed/{connections}",
                 "Device time of a 20 us task on each of two streams, which then wait for each "
                 "other through untimed events, with {connections}.",
                 .axes = {connections},
                 .needs = {Capability::gates, Capability::timing, Capability::clock},
                 .skip_if = is_not_cuda, .counters = crossed_counters,
                 .configure = set_max_connections) {
  crossed(c);
}

STREAMGAUGE_CASE("dependency/ping_pong/{connections}",
                 "Device time of a launch on each of two streams in turn, linked by untimed "
                 "events, with {connections}.",
                 .axes = {connections}, .needs = {Capability::gates, Capability::timing},
                 .skip_if = is_not_cuda, .configure = set_max_connections) {
  sample(c, on_own_cores(c.streams(2, "stream")), ping_pong());
}

// The next copy waits for the launch, as it would have to if it reused the launch's buffer.
void copy_to_compute(Case& c, int streams) {
  constexpr std::size_t bytes = 4096;
  const Buffer source{c.device(), bytes, Memory::host};
  const Buffer destination{c.device(), bytes};
  std::fill_n(source.data(), bytes, std::byte{1});
  const auto queue = [&](const StreamGroup& group) {
    group.launch(0, probe::Copy{destination.data(), source.data(), bytes});
    if (streams == 1) return group.launch(0);
    group.signal(0, {1});
    group.launch(1);
    group.signal(1, {0});
  };
  const DrainAtExit drain{c.device()};
  sample(c, on_own_cores(c.streams(streams, "stream")), {.operations = 6, .queue = queue});
}

STREAMGAUGE_CASE("dependency/copy_to_compute/one_stream",
                 "Device time of a 4 KiB copy from the host followed by a launch, on one stream.",
                 .needs = {Capability::gates, Capability::timing, Capability::memory},
                 .revision = 2) {
  copy_to_compute(c, 1);
}

STREAMGAUGE_CASE("dependency/copy_to_compute/two_streams",
                 "Device time of a 4 KiB copy from the host and a launch, on two streams that "
                 "take turns.",
                 .needs = {Capability::gates, Capability::timing, Capability::memory},
                 .revision = 2, .min_cores = for_streams(2)) {
  copy_to_compute(c, 2);
}

std::optional<std::string> lacks_second_device(Device device) {
  if (device.backend().device_count() > 1) return std::nullopt;
  return "it needs a second device";
}

STREAMGAUGE_CASE(
    "dependency/across_devices",
    "Device time of a launch on each of two devices in turn, linked by untimed events.",
    .needs = {Capability::gates, Capability::timing}, .skip_if = lacks_second_device, .revision = 2,
    .min_cores = for_streams(2)) {
  Backend& backend = c.device().backend();
  const Device next{backend, (c.device().index() + 1) % backend.device_count()};
  sample(c, on_own_cores({c.stream("here"), Stream{next}}), ping_pong());
}

STREAMGAUGE_CASE(
    "dependency/second_stream/{length}",
    "Device time of two {length} tasks on two streams, including the fork and the join.",
    .axes = {{"length", {1us, 2us, 5us, 20us, 100us}}},
    .needs = {Capability::gates, Capability::timing, Capability::clock},
    .counters = {{"speedup", "x", "higher"}, {"serial_ns", "ns", "neither"}}, .revision = 2,
    .min_cores = for_streams(2)) {
  const auto length = c.axis<std::chrono::nanoseconds>("length");
  const probe::Spin task = spin_for(length);
  const auto in_turn = [&](const StreamGroup& group) {
    group.launch(0, task);
    group.launch(0, task);
  };
  const auto side_by_side = [&](const StreamGroup& group) {
    group.fork();
    group.launch(0, task);
    group.launch(1, task);
    group.join();
  };
  // Both timers use the same streams and number of repetitions, so their fixed overheads are equal.
  const int max_repetitions = std::max(static_cast<int>(200us / length), 4);
  const StreamGroup group = on_own_cores(c.streams(2, "stream"));
  const ShapeTimer serial{group, {.operations = 6, .queue = in_turn}, max_repetitions};
  const ShapeTimer forked{group, {.operations = 6, .queue = side_by_side}, max_repetitions};
  c.sample(forked.repetitions(), [&] {
    const Duration on_one = serial.time();
    const Duration on_two = forked.time();
    c.tally("serial_ns", on_one.count());
    c.tally("speedup", on_one / on_two);
    return on_two;
  });
}

}  // namespace
}  // namespace streamgauge::bench
