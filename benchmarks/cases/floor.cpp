// What the CPU alone costs. These do not touch the device: if they move, the machine has changed.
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

STREAMGAUGE_CASE("floor/atomic_load", "One atomic load behind an indirect call.") {
  constexpr int calls = 1000;
  const Word word{0};
  auto* volatile const call = load;  // volatile, so that the compiler cannot inline it
  c.sample(calls, [&] { return time_batch(calls, [&](int) { call(word); }); });
}

// Yields only after far longer than a round trip takes, in case both threads share a core.
std::uint64_t spin_while_equal(const Word& word, std::uint64_t old) {
  for (unsigned polls = 1;; ++polls) {
    if (const auto now = word.load(); now != old) return now;
    if (polls % 8192 == 0) std::this_thread::yield();
  }
}

STREAMGAUGE_CASE("floor/ping_pong", "A round trip between two spinning threads.",
                 .cores = for_threads(2)) {
  constexpr int trips = 64;
  alignas(128) Word ping{0};
  alignas(128) Word pong{0};
  // Release, here and below: pairs with the load in spin_while_equal, and adds no fence to a floor.
  std::jthread partner{[&](const std::stop_token& stop) {
    trace::name_this_thread("floor/ping_pong partner");
    const std::stop_callback wake{stop, [&] { ++ping; }};
    for (std::uint64_t seen = 0; !stop.stop_requested();) {
      seen = spin_while_equal(ping, seen);
      pong.store(seen, std::memory_order_release);
    }
  }};
  const OwnCore core;
  core.keep_off(partner);
  std::uint64_t sent = 0;
  c.sample(trips, [&] {
    return time_batch(trips, [&](int) {
      ping.store(sent + 1, std::memory_order_release);
      sent = spin_while_equal(pong, sent);
    });
  });
}

}  // namespace
}  // namespace streamgauge::bench
