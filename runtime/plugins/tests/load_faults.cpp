// The tests and scripts/evaluate/rule_rates.py read the names of the faults from this file.
#include "load_faults.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <tuple>
#include <utility>

namespace {

sg_plugin sound;
std::string_view chosen;
std::mutex mutex;  // guards all the state of the faults

bool is(std::string_view fault) { return chosen == fault; }

// Returns true once in 1,000 calls on average. STREAMGAUGE_FAULT_SEED selects the calls.
bool strikes() {
  static std::mutex engine_mutex;
  static const char* const seed = std::getenv("STREAMGAUGE_FAULT_SEED");
  static std::mt19937 engine{seed != nullptr ? std::stoul(seed) : 0};
  const std::scoped_lock lock{engine_mutex};
  return engine() % 1000 == 0;
}

// Turns a function of the table into one that sometimes succeeds without doing anything.
template <auto function>
constexpr auto rarely_skipped =
    [](auto... arguments) noexcept { return strikes() ? SG_OK : (sound.*function)(arguments...); };

// A stream's tasks, kept outside the sound plugin so that a fault can change them.
struct Shadow {
  std::deque<std::pair<sg_host_function, void*>> tasks;
  std::uint64_t submitted = 0;
  std::uint64_t completed = 0;
};
auto& shadows = *new std::map<sg_stream*, Shadow*>;  // never freed: a stream's work outlives it

Shadow& shadow_of(sg_stream* stream) {
  Shadow*& shadow = shadows[stream];
  return *(shadow != nullptr ? shadow : shadow = new Shadow);
}

void run_next(void* data) noexcept {
  auto& shadow = *static_cast<Shadow*>(data);
  std::unique_lock lock{mutex};
  const auto [function, argument] = shadow.tasks.front();
  shadow.tasks.pop_front();
  lock.unlock();
  function(argument);
  lock.lock();
  ++shadow.completed;
}

// `change` may alter the queue after the task has been added to it.
template <void (*change)(Shadow&)>
sg_status enqueue_through_shadow(sg_stream* stream, sg_host_function task, void* data) noexcept {
  std::unique_lock lock{mutex};
  Shadow& shadow = shadow_of(stream);
  shadow.tasks.emplace_back(task, data);
  ++shadow.submitted;
  change(shadow);
  lock.unlock();
  return sound.stream_enqueue(stream, run_next, &shadow);
}

void unchanged(Shadow& /*shadow*/) {}

void overwrite_if_full(Shadow& shadow) {
  if (shadow.tasks.size() > 2048) shadow.tasks[1].first = [](void*) noexcept {};
}

void rarely_swap(Shadow& shadow) {
  if (shadow.tasks.size() > 2 && strikes()) std::swap(shadow.tasks.back(), shadow.tasks.end()[-2]);
}

template <class Counter>
void narrow_stream_counters(sg_plugin& table) {
  table.stream_enqueue = enqueue_through_shadow<unchanged>;
  table.stream_query = [](sg_stream* stream) noexcept {
    const std::scoped_lock lock{mutex};
    const Shadow& shadow = shadow_of(stream);
    const bool done =
        static_cast<Counter>(shadow.completed) >= static_cast<Counter>(shadow.submitted);
    return done ? SG_OK : SG_PENDING;
  };
}

// An event whose generation is zero counts as never recorded.
void narrow_event_generations(sg_plugin& table) {
  static auto& generations = *new std::map<sg_event*, std::uint16_t>;
  table.event_record = [](sg_event* event, sg_stream* stream) noexcept {
    const std::scoped_lock lock{mutex};
    ++generations[event];
    return sound.event_record(event, stream);
  };
  table.event_query = [](sg_event* event) noexcept {
    const std::scoped_lock lock{mutex};
    return generations[event] == 0 ? SG_OK : sound.event_query(event);
  };
}

void share_timestamp_slots(sg_plugin& table) {
  static std::array<sg_event*, 1024> writers;
  static auto& slots = *new std::map<sg_event*, std::size_t>;
  table.event_record = [](sg_event* event, sg_stream* stream) noexcept {
    static std::size_t next = 0;
    const std::scoped_lock lock{mutex};
    writers.at(slots[event] = next++ % writers.size()) = event;
    return sound.event_record(event, stream);
  };
  table.event_elapsed = [](sg_event* start, sg_event* stop, double* nanoseconds) noexcept {
    const std::scoped_lock lock{mutex};
    return sound.event_elapsed(writers.at(slots[start]), writers.at(slots[stop]), nanoseconds);
  };
}

// The device's list of streams has 100 entries, and keeps either the oldest or the newest.
template <bool keeps_oldest>
void cap_stream_list(sg_plugin& table) {
  static auto& listed = *new std::deque<sg_stream*>;
  table.stream_create = [](int device, int priority, sg_stream** stream) noexcept {
    const std::scoped_lock lock{mutex};
    const sg_status status = sound.stream_create(device, priority, stream);
    listed.push_back(*stream);
    if (listed.size() > 100) keeps_oldest ? listed.pop_back() : listed.pop_front();
    return status;
  };
  table.stream_destroy = [](sg_stream* stream) noexcept {
    const std::scoped_lock lock{mutex};
    std::erase(listed, stream);
    sound.stream_destroy(stream);
  };
  table.device_synchronize = [](int /*device*/) noexcept {
    const std::scoped_lock lock{mutex};
    for (sg_stream* stream : listed) sound.stream_synchronize(stream);
    return SG_OK;
  };
}

void plant_capacity_fault(sg_plugin& table) {
  if (is("load.long-lived/8-bit-counters")) narrow_stream_counters<std::uint8_t>(table);
  if (is("load.long-lived/16-bit-counters")) narrow_stream_counters<std::uint16_t>(table);
  if (is("load.long-lived/16-bit-generations")) narrow_event_generations(table);
  if (is("rare.stream-sync/16-bit-counters")) {
    narrow_stream_counters<std::uint16_t>(table);
    static const auto is_done = table.stream_query;
    table.stream_synchronize = [](sg_stream* stream) noexcept {
      return is_done(stream) == SG_OK ? SG_OK : sound.stream_synchronize(stream);
    };
  }
  if (is("load.deep-launches/ring-overwrites")) {
    table.stream_enqueue = enqueue_through_shadow<overwrite_if_full>;
  }
  if (is("load.deep-records/shared-slots")) share_timestamp_slots(table);
  if (is("load.many-streams/only-the-oldest")) cap_stream_list<true>(table);
  if (is("load.many-streams/only-the-newest")) cap_stream_list<false>(table);
  if (is("load.create-destroy/handles-leak")) {
    table.event_create = [](int device, uint32_t flags, sg_event** event) noexcept {
      static std::atomic<int> created = 0;
      return ++created > 4096 ? ENOMEM : sound.event_create(device, flags, event);
    };
  }
}

void plant_transfer_fault(sg_plugin& table) {
  if (is("load.sizes/large-copy-is-immediate")) {
    table.launch_copy = [](sg_stream*, void* to, const void* from, size_t bytes) noexcept {
      return bytes < (4 << 20) ? SG_DERIVE : (std::memcpy(to, from, bytes), SG_OK);
    };
  }
  if (is("load.sizes/small-copy-to-the-host-is-lost")) {
    static std::atomic<std::byte*> latest_host_buffer;  // the rule reads its results from this one
    table.allocate = [](int device, size_t bytes, sg_memory memory, void** address) noexcept {
      const sg_status status = sound.allocate(device, bytes, memory, address);
      if (memory == SG_MEMORY_HOST) latest_host_buffer = static_cast<std::byte*>(*address);
      return status;
    };
    table.launch_copy = [](sg_stream*, void* to, const void*, size_t bytes) noexcept {
      const auto offset =
          reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(latest_host_buffer.load());
      return bytes <= 8 && offset < 4096 ? SG_OK : SG_DERIVE;
    };
  }
  if (is("load.sizes/small-fill-is-immediate")) {
    table.launch_fill = [](sg_stream*, void* to, uint8_t value, size_t bytes) noexcept {
      return bytes > 4 ? SG_DERIVE : (std::memset(to, value, bytes), SG_OK);
    };
  }
  if (is("load.sizes/large-fill-drops-its-tail")) {
    table.launch_fill = [](sg_stream* stream, void* to, uint8_t value, size_t bytes) noexcept {
      if (bytes < (1 << 20)) return SG_DERIVE;
      using Fill = std::tuple<void*, int, size_t>;
      const auto fill = [](void* data) noexcept {
        std::apply(std::memset, *std::unique_ptr<Fill>{static_cast<Fill*>(data)});
      };
      auto arguments = std::make_unique<Fill>(to, value, bytes / 4 * 4);
      return sound.stream_enqueue(stream, fill, arguments.release());
    };
  }
}

// Calls the function only if no other thread is in it.
template <auto function>
constexpr auto skipped_if_contended = [](auto... arguments) noexcept {
  static std::atomic<int> inside = 0;
  const sg_status status = inside++ > 0 ? SG_OK : (sound.*function)(arguments...);
  --inside;
  return status;
};

void plant_intermittent_fault(sg_plugin& table) {
  using Table = sg_plugin;
  if (is("load.threads/task-is-lost")) {
    table.stream_enqueue = skipped_if_contended<&Table::stream_enqueue>;
  }
  if (is("load.threads/second-synchronize-returns")) {
    table.stream_synchronize = skipped_if_contended<&Table::stream_synchronize>;
  }
  if (is("load.timestamps/backwards")) {
    table.event_elapsed = [](sg_event* start, sg_event* stop, double* nanoseconds) noexcept {
      if (strikes()) std::swap(start, stop);
      return sound.event_elapsed(start, stop, nanoseconds);
    };
  }
  if (is("load.timestamps/unsigned-difference")) {
    table.event_elapsed = [](sg_event* start, sg_event* stop, double* nanoseconds) noexcept {
      if (!strikes()) return sound.event_elapsed(start, stop, nanoseconds);
      return *nanoseconds = UINT32_MAX, SG_OK;
    };
  }
  if (is("rare.query/stream")) table.stream_query = rarely_skipped<&Table::stream_query>;
  if (is("rare.query/event")) table.event_query = rarely_skipped<&Table::event_query>;
  if (is("rare.query/record-is-lost")) table.event_record = rarely_skipped<&Table::event_record>;
  if (is("rare.wait/lost")) table.stream_wait = rarely_skipped<&Table::stream_wait>;
  if (is("rare.order/swapped")) table.stream_enqueue = enqueue_through_shadow<rarely_swap>;
  if (is("rare.stream-sync/early")) {
    table.stream_synchronize = rarely_skipped<&Table::stream_synchronize>;
  }
  if (is("rare.event-sync/early")) {
    table.event_synchronize = rarely_skipped<&Table::event_synchronize>;
  }
  if (is("rare.device-sync/early")) {
    table.device_synchronize = rarely_skipped<&Table::device_synchronize>;
  }
}

}  // namespace

void plant_load_fault(sg_plugin& table, std::string_view fault) {
  sound = table;
  chosen = fault;
  plant_capacity_fault(table);
  plant_transfer_fault(table);
  plant_intermittent_fault(table);
}
