#include "backend.h"

#include <pthread.h>
#include <streamgauge/backend/cpu.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <new>
#include <utility>

#include "../core/closures.h"
#include "event.h"
#include "stream.h"
#include "table.h"

namespace streamgauge::plugin {
namespace {

// Lists the probe work that host functions emulate, because that changes what a case measures.
std::string derived_work(const Table& table) {
  std::string derived;
  const auto note = [&](auto* function, const char* work) {
    if (function == nullptr) derived += (derived.empty() ? "" : ", ") + std::string{work};
  };
  note(table.launch_empty, "empty");
  note(table.launch_spin, "spin");
  note(table.launch_fill, "fill");
  note(table.launch_copy, "copy");
  note(table.launch_mark, "mark");
  note(table.launch_gate, "gate");
  return derived.empty() ? "none" : derived;
}

class PluginBackend final : public Backend {
 public:
  explicit PluginBackend(Table table) : table_{std::move(table)} {
    if (pthread_key_create(&current_index_, nullptr) != 0) throw std::bad_alloc{};
  }

  std::string_view name() override { return table_.name; }
  int device_count() override {
    if (const int known = device_count_; known > 0) return known;
    int count = 1;
    const auto status = table_.device_count != nullptr ? table_.device_count(&count) : SG_OK;
    if (status != SG_OK) throw table_.error(status, "device_count", Cause::unavailable);
    if (count < 1) throw Error{Cause::unavailable, std::string{name()} + " has no device here"};
    return device_count_ = count;
  }
  int current_index() override {
    return static_cast<int>(reinterpret_cast<std::intptr_t>(pthread_getspecific(current_index_)));
  }
  void set_current_index(int index) override {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a key can only hold a pointer
    pthread_setspecific(current_index_, reinterpret_cast<void*>(std::intptr_t{index}));
  }

  DeviceInfo info(int index) override {
    const sg_device_info given = describe(index);
    DeviceInfo info{given.is_gpu ? table_.name : cpu_model(), given.is_gpu, {}};
    if (given.name != nullptr) info.name = given.name;
    for (const auto* fact = given.facts; fact != nullptr && fact->key != nullptr; ++fact) {
      info.facts.emplace_back(fact->key, fact->value != nullptr ? fact->value : "unknown");
    }
    info.facts.emplace_back("derived_work", derived_work(table_));
    return info;
  }
  PriorityRange priority_range(int index) override {
    if (table_.stream_priority == nullptr) return {};
    const sg_device_info given = describe(index);
    return {given.least_priority, given.greatest_priority};
  }
  std::optional<std::string> lacks(int index, Capability capability) override;
  int gate_depth() override { return std::max(table_.gate_depth, 192); }

  void synchronize(int index) override {
    table_.check(table_.device_synchronize(index), "device_synchronize");
    closures::destroy_finished();
    TaskRunner::report(name(), index);
  }
  void settle() override {}

  std::shared_ptr<StreamInterface> make_stream(Device device, StreamOptions options) override {
    if (options.blocking) device.require(Capability::blocking_streams);
    closures::destroy_finished();  // otherwise the closures of destroyed streams could accumulate
    return create_stream(device, options);
  }
  std::shared_ptr<StreamInterface> default_stream(Device device) override {
    const std::scoped_lock lock{mutex_};
    auto& stream = default_streams_[device.index()];
    if (stream) return stream;
    if (table_.default_stream == nullptr) return stream = create_stream(device, {});
    sg_stream* handle = nullptr;
    table_.check(table_.default_stream(device.index(), &handle), "default_stream");
    return stream = std::make_shared<Stream>(table_, device, handle);
  }
  std::shared_ptr<EventInterface> make_event(Device device, Timing timing,
                                             Waiting waiting) override {
    return std::make_shared<Event>(table_, device, timing, waiting);
  }

  void* allocate(int index, std::size_t bytes, Memory memory) override {
    Device{*this, index}.require(Capability::memory);
    void* address = nullptr;
    table_.check(table_.allocate(index, bytes, kind(memory), &address), "allocate");
    return address;
  }
  void release(int index, void* pointer, Memory memory) noexcept override {
    table_.release(index, pointer, kind(memory));
  }
  void* allocate_mailboxes(int index, std::size_t bytes) override {
    void* address = nullptr;
    const auto status = table_.allocate_mailboxes != nullptr
                            ? table_.allocate_mailboxes(index, bytes, &address)
                            : SG_DERIVE;
    if (status == SG_DERIVE) return ::operator new(bytes, std::align_val_t{256});
    table_.check(status, "allocate_mailboxes");
    return address;
  }
  void gate_opened(int index, probe::GateState& gate) noexcept override {
    if (table_.gate_opened != nullptr) table_.gate_opened(index, reinterpret_cast<sg_gate*>(&gate));
  }

 private:
  std::optional<std::string> own_reason(int index, sg_capability which) const {
    const char* const reason = table_.lacks != nullptr ? table_.lacks(index, which) : nullptr;
    if (reason == nullptr) return std::nullopt;
    return reason;
  }

  static sg_memory kind(Memory memory) noexcept {
    return memory == Memory::host ? SG_MEMORY_HOST : SG_MEMORY_DEVICE;
  }

  sg_device_info describe(int index) const {
    sg_device_info info{};
    if (table_.describe != nullptr) table_.check(table_.describe(index, &info), "describe");
    return info;
  }

  std::shared_ptr<Stream> create_stream(Device device, StreamOptions options) const {
    const auto create = options.blocking ? table_.stream_create_blocking : table_.stream_create;
    sg_stream* handle = nullptr;
    table_.check(create(device.index(), options.priority, &handle),
                 options.blocking ? "stream_create_blocking" : "stream_create");
    return std::make_shared<Stream>(table_, device, handle);
  }

  const Table table_;
  pthread_key_t current_index_{};  // unlike thread_local, this is per thread and per plugin
  std::atomic<int> device_count_{0};
  std::mutex mutex_;
  std::map<int, std::shared_ptr<Stream>> default_streams_;
};

std::optional<std::string> PluginBackend::lacks(int index, Capability capability) {
  const auto no = [&](const char* what) { return "the plugin has no " + std::string{what}; };
  switch (capability) {
    case Capability::gates: return own_reason(index, SG_CAPABILITY_GATES);
    case Capability::overlap:
      if (describe(index).overlaps) break;
      return "the plugin does not promise that streams overlap";
    case Capability::priorities: {
      if (table_.stream_priority == nullptr) return no("stream_priority");
      const auto [least, greatest] = priority_range(index);
      if (greatest < least) break;
      if (greatest == least) return "this device has a single stream priority";
      return "its priority range is inverted; a smaller number must be a higher priority";
    }
    case Capability::blocking_streams:
      if (table_.stream_create_blocking != nullptr) break;
      return no("stream_create_blocking");
    case Capability::settle: return "a plugin cannot tell a stalled stream from a slow one";
    case Capability::timing:
      if (table_.event_elapsed == nullptr) return no("event_elapsed");
      return own_reason(index, SG_CAPABILITY_TIMING);
    case Capability::memory:
      if (table_.allocate == nullptr) return no("allocate");
      if ((table_.launch_fill == nullptr || table_.launch_copy == nullptr) &&
          describe(index).is_gpu) {
        return no("launch_fill or no launch_copy, and the host cannot reach a GPU's memory");
      }
      return own_reason(index, SG_CAPABILITY_MEMORY);
    case Capability::clock:
      if (table_.launch_spin == nullptr && describe(index).is_gpu) return no("launch_spin");
      return own_reason(index, SG_CAPABILITY_CLOCK);
    case Capability::marks:
      if (table_.launch_mark == nullptr && table_.launch_empty != nullptr) return no("launch_mark");
      return own_reason(index, SG_CAPABILITY_MARKS);
  }
  return std::nullopt;
}

}  // namespace

Backend& load(const std::string& path) {
  // Never destroyed, because handles in static storage may outlive any other static object.
  static auto* const mutex = new std::mutex;
  static auto* const loaded = new std::map<const void*, PluginBackend>;
  const Table table{path};
  const std::scoped_lock lock{*mutex};
  return loaded->try_emplace(table.library, table).first->second;
}

}  // namespace streamgauge::plugin
