// The floor family measures the CPU alone. These cases do not use the device, so a change in their
// times means that the machine has changed.
#include <atomic>
#include <cstdint>
#include <thread>

#include "harness/case.h"
#include "harness/cores.h"
#include "harness/trace.h"

namespace streamgauge::bench {
namespace {

using Word = std::atomic<std::uint64_t>;

std::uint64_t load(const Word& word) { return word.load(); }

STREAMGAUGE_CASE("floor/atomic_load", "One atomic load behind an indirect call.", .core = true) {
  constexpr int calls = 1000;
  const Word word{1};
  auto* volatile const call = load;  // The pointer is volatile to prevent inlining.
  c.sample(calls, [&] {
    std::uint64_t loaded = 0;
    const auto cost = time_batch(calls, [&](int) { loaded = call(word); });
    require(loaded == 1, "the word is loaded");
    return cost;
  });
}

// This yields in case both threads share a core, but only after much longer than a round trip
// takes.
std::uint64_t spin_while_equal(const Word& word, std::uint64_t old) {
  for (unsigned polls = 1;; ++polls) {
    if (const auto now = word.load(); now != old) return now;
    if (polls % 8192 == 0) std::this_thread::yield();
  }
}

STREAMGAUGE_CASE("floor/ping_pong", "A round trip between two spinning threads.", .core = true,
                 .min_cores = for_threads(2)) {
  constexpr int trips = 64;
  alignas(128) Word ping{0};
  alignas(128) Word pong{0};
  // The release stores pair with the load in spin_while_equal. A stronger order would add a fence
  // to the measurement.
  std::jthread partner{[&](const std::stop_token& stop) {
    trace::name_this_thread("floor/ping_pong partner");
    const std::stop_callback wake{stop, [&] { ++ping; }};
    for (std::uint64_t seen = 0; !stop.stop_requested();) {
      seen = spin_while_equal(ping, seen);
      pong.store(seen, std::memory_order_release);
    }
  }};
  const DedicatedCore core;
  core.exclude(partner);
  std::uint64_t sent = 0;
  c.sample(trips, [&] {
    const std::uint64_t last = sent + trips;
    const auto cost = time_batch(trips, [&](int) {
      ping.store(sent + 1, std::memory_order_release);
      sent = spin_while_equal(pong, sent);
    });
    require(pong.load() == last, "the partner answers every trip");
    return cost;
  });
}

}  // namespace
}  // namespace streamgauge::bench
