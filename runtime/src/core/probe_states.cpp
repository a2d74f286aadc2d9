#include "probe_states.h"

#include <streamgauge/buffer.h>
#include <streamgauge/stream.h>

#include <algorithm>
#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <span>
#include <utility>

#include "shared_word.h"

namespace streamgauge::probe_states {
namespace {

bool has_run(probe::GateState& gate, std::uint32_t launches) {
  return observe(gate.left) == launches;
}

bool has_run(probe::LogState& log, std::uint32_t launches) {
  return std::ranges::all_of(std::span{log.entries}.first(launches),
                             [](std::uint32_t& entry) { return observe(entry) != 0; });
}

// Uses atomic stores, because `settle` may still be reading `open`.
void clear(probe::GateState& gate) {
  for (auto* word : {&gate.open, &gate.entered, &gate.timed_out, &gate.left}) publish(*word, 0);
}

void clear(probe::LogState& log) { log = {}; }

template <class State>
class Pool {
 public:
  explicit Pool(Device device) : device_{device} { grow(); }

  State* take() {
    const std::scoped_lock lock{mutex_};
    auto slot =
        std::ranges::find_if(returned_, [](Slot s) { return has_run(*s.state, s.launches); });
    if (slot == returned_.end()) slot = grow();
    taken_.splice(taken_.begin(), returned_, slot);
    clear(*slot->state);
    return slot->state;
  }

  void give_back(State* state, std::uint32_t launches) noexcept {
    const std::scoped_lock lock{mutex_};
    const auto slot = std::ranges::find(taken_, state, &Slot::state);
    slot->launches = launches;
    returned_.splice(returned_.end(), taken_, slot);
  }

 private:
  struct Slot {
    State* state;
    std::uint32_t launches;
  };

  auto grow() {
    constexpr std::size_t bytes = std::size_t{128} * 1024;
    auto* const slab =
        static_cast<std::byte*>(device_.backend().allocate_mailboxes(device_.index(), bytes));
    for (std::size_t at = 0; at + sizeof(State) <= bytes; at += sizeof(State)) {
      returned_.push_front({::new (slab + at) State{}, 0});
    }
    return returned_.begin();
  }

  Device device_;
  std::mutex mutex_;
  std::list<Slot> taken_;
  std::list<Slot> returned_;
};

struct Pools {
  explicit Pools(Device device) : gates{device}, logs{device} {
    auto* const gate = gates.take();
    auto* const log = logs.take();
    if (!device.lacks(Capability::memory)) scratch.emplace(device, 2);
    publish(gate->open, 1);
    const Stream stream{device};
    stream.launch(probe::Empty{});
    stream.launch(probe::Spin{0});
    if (scratch) {
      stream.launch(probe::Fill{scratch->data(), 0, 1});
      stream.launch(probe::Copy{scratch->data() + 1, scratch->data(), 1});
    }
    if (!device.lacks(Capability::gates)) {
      stream.launch(probe::Hold{gate, 0});
      open(device, *gate);
    }
    stream.launch(probe::Mark{log, 0});
    stream.synchronize();
  }

  Pool<probe::GateState> gates;
  Pool<probe::LogState> logs;
  std::optional<Buffer> scratch;
};

Pools& pools_of(Device device) {
  struct Entry {
    std::mutex mutex;
    std::unique_ptr<Pools> pools;
  };
  static auto* const mutex = new std::mutex;
  static auto* const entries = new std::map<std::pair<Backend*, int>, Entry>;
  std::unique_lock lock{*mutex};
  Entry& entry = (*entries)[{&device.backend(), device.index()}];
  lock.unlock();  // warming up may destroy closures, and they may own logs
  const std::scoped_lock entry_lock{entry.mutex};
  if (!entry.pools) entry.pools = std::make_unique<Pools>(device);
  return *entry.pools;
}

}  // namespace

probe::GateState* take_gate(Device device) { return pools_of(device).gates.take(); }

probe::LogState* take_log(Device device) { return pools_of(device).logs.take(); }

void open(Device device, probe::GateState& gate) noexcept {
  publish(gate.open, 1);
  device.backend().gate_opened(device.index(), gate);
}

void give_back(Device device, probe::GateState* state, std::uint32_t launches) noexcept {
  pools_of(device).gates.give_back(state, launches);
}

void give_back(Device device, probe::LogState* state, std::uint32_t launches) noexcept {
  pools_of(device).logs.give_back(state, launches);
}

}  // namespace streamgauge::probe_states
