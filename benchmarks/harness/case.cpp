#include "harness/case.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "harness/trace.h"

namespace streamgauge::bench {
namespace {

constexpr double warm_up_share = 0.2;
constexpr double fewest_samples = 3;
constexpr double most_samples = 1e6;
constexpr std::size_t samples_to_outlast_noise = 200;

// A case's range always holds one open range for its phase.
void enter_phase(const char* phase) {
  trace::pop();
  trace::push(phase);
}

}  // namespace

Case::Case(const CaseSpec& spec, Device device, Plan& plan, OnStart on_start)
    : spec_{spec}, device_{device}, plan_{plan}, on_start_{std::move(on_start)} {}

Measurement Case::run(const CaseSpec& spec, Device device, Plan& plan, OnStart on_start) {
  const trace::Range whole{spec.name};
  const trace::Range phase{"set up"};
  Case c{spec, device, plan, std::move(on_start)};
  spec.run(c);
  synchronize(device);  // a late failure belongs to this case, and late work must not slow the next
  if (!c.cost_) throw std::logic_error{"the case took no samples"};
  return {*c.cost_, std::move(c.counters_)};
}

Stream Case::stream(std::string_view role) const {
  Stream stream{device_};
  trace::name_stream(stream, fmt::format("{} {}", spec_.name, role));
  return stream;
}

std::vector<Event> Case::events(int count, Timing timing) const {
  std::vector<Event> events;
  events.reserve(count);
  for (int i = 0; i < count; ++i) events.emplace_back(device_, timing);
  return events;
}

void Case::warm_up(const std::function<Duration()>& take) {
  take();  // may load kernels and start threads, so it says nothing about the pace
  const auto start = Clock::now();
  int taken = 0;
  Duration spent{};
  while (taken == 0 || spent < plan_.budget * warm_up_share) {
    take();
    ++taken;
    spent = Clock::now() - start;
  }
  if (plan_.samples) return;
  const double affordable = taken * plan_.budget * (1 - warm_up_share) / spent;
  plan_.samples = static_cast<std::int64_t>(std::clamp(affordable, fewest_samples, most_samples));
}

Duration Case::sample(int operations, const std::function<Duration()>& take) {
  enter_phase("warm up");
  warm_up(take);

  enter_phase("measure");
  std::vector<Duration> costs(plan_.samples.value_or(0));
  if (on_start_) on_start_(std::ssize(costs) * operations);
  std::ranges::generate(costs, take);

  // A difference of two times can come out negative when a few samples meet a burst of noise.
  while (median(costs) < Duration::zero() && costs.size() < samples_to_outlast_noise) {
    std::generate_n(std::back_inserter(costs), costs.size(), take);
  }

  enter_phase("tear down");
  cost_ = median(std::move(costs));
  require(*cost_ >= Duration::zero(), "the cost stands out from the noise");
  return *cost_;
}

void require(bool holds, const char* premise) {
  if (!holds)
    throw std::runtime_error{fmt::format("expected that {}, and it did not hold", premise)};
}

}  // namespace streamgauge::bench
