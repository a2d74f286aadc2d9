// Forwards calls from the generic handles to a back end's concrete types.
//
// A back end is a `Hooks` struct. It names the concrete `Stream` and `Event` types, and has static
// functions for operations on a whole device. immediate/hooks.h is the shortest example. A method
// that has a default in interface.h is optional in `Hooks` and in the concrete types.
#pragma once

#include <streamgauge/backend/interface.h>
#include <streamgauge/error.h>
#include <streamgauge/event.h>
#include <streamgauge/stream.h>

#include <concepts>
#include <memory>
#include <utility>
#include <variant>

namespace streamgauge {

template <class Hooks>
class EventAdapter;

template <class Hooks>
class StreamAdapter final : public StreamInterface {
 public:
  StreamAdapter(Device owner, typename Hooks::Stream stream)
      : StreamInterface{owner, stream.native_handle()}, concrete{std::move(stream)} {}

  bool query() override { return concrete.query(); }
  void synchronize() override { concrete.synchronize(); }
  void wait(const EventInterface& event) override {
    concrete.wait(static_cast<const EventAdapter<Hooks>&>(event).concrete);
  }
  void wait(const StreamInterface& other) override {
    concrete.wait(static_cast<const StreamAdapter&>(other).concrete);
  }
  void enqueue(Task&& function) override { concrete.enqueue(std::move(function)); }
  void launch(const probe::Work& work) override {
    std::visit([this](const auto& which) { concrete.launch(which); }, work);
  }
  int priority() override { return concrete.priority(); }
  std::uint64_t id() override { return concrete.id(); }
  bool capturing() override {
    if constexpr (requires { concrete.capturing(); }) return concrete.capturing();
    return false;
  }
  bool is_per_thread() override {
    if constexpr (requires { concrete.is_per_thread(); }) return concrete.is_per_thread();
    return false;
  }

  typename Hooks::Stream concrete;
};

template <class Hooks>
class EventAdapter final : public EventInterface {
 public:
  EventAdapter(Device owner, Timing timing, Waiting waiting)
      : EventInterface{owner}, concrete{owner.index(), timing, waiting} {}

  void record(StreamInterface& stream) override {
    concrete.record(static_cast<StreamAdapter<Hooks>&>(stream).concrete);
  }
  bool query() override { return concrete.query(); }
  void synchronize() override { concrete.synchronize(); }
  Duration since(const EventInterface& start) override {
    return concrete.since(static_cast<const EventAdapter&>(start).concrete);
  }
  void refuse_if_orphaned() override {
    if constexpr (requires { concrete.refuse_if_orphaned(); }) concrete.refuse_if_orphaned();
  }

  typename Hooks::Event concrete;
};

template <class Hooks>
class BackendAdapter final : public Backend {
 public:
  std::string_view name() override { return Hooks::name; }
  int device_count() override { return Hooks::device_count(); }
  int current_index() override { return Hooks::current_index(); }
  void set_current_index(int index) override { Hooks::set_current_index(index); }

  DeviceInfo info(int index) override { return Hooks::info(index); }
  PriorityRange priority_range(int index) override { return Hooks::priority_range(index); }
  std::optional<std::string> lacks(int index, Capability capability) override {
    return Hooks::lacks(index, capability);
  }
  int gate_depth() override { return Hooks::gate_depth; }
  std::optional<std::string> gate_limit(int index) override {
    if constexpr (requires { Hooks::gate_limit(index); }) return Hooks::gate_limit(index);
    return std::nullopt;
  }
  std::optional<std::size_t> cache_bytes(int index) override {
    if constexpr (requires { Hooks::cache_bytes(index); }) return Hooks::cache_bytes(index);
    return std::nullopt;
  }
  bool streams_are_threads() override {
    if constexpr (requires { Hooks::streams_are_threads; }) return Hooks::streams_are_threads;
    return false;
  }
  bool has_unbounded_queues() override {
    if constexpr (requires { Hooks::has_unbounded_queues; }) return Hooks::has_unbounded_queues;
    return false;
  }
  bool has_cuda_streams() override {
    if constexpr (requires { Hooks::has_cuda_streams; }) return Hooks::has_cuda_streams;
    return false;
  }

  int relax_capture_mode() override {
    if constexpr (requires { Hooks::relax_capture_mode(); }) return Hooks::relax_capture_mode();
    return 0;
  }
  void restore_capture_mode([[maybe_unused]] int mode) noexcept override {
    if constexpr (requires { Hooks::relax_capture_mode(); }) Hooks::restore_capture_mode(mode);
  }

  void synchronize(int index) override { Hooks::synchronize(index); }
  void settle() override {
    if constexpr (requires { Hooks::settle(); }) Hooks::settle();
  }

  std::shared_ptr<StreamInterface> make_stream(Device device, StreamOptions options) override {
    if (options.blocking) device.require(Capability::blocking_streams);
    return std::make_shared<StreamAdapter<Hooks>>(device,
                                                  typename Hooks::Stream{device.index(), options});
  }
  std::shared_ptr<StreamInterface> default_stream(Device device) override {
    return std::make_shared<StreamAdapter<Hooks>>(device,
                                                  Hooks::Stream::default_stream(device.index()));
  }
  std::shared_ptr<StreamInterface> borrow_stream(Device device, void* handle) override {
    // Hooks that derive from another back end's can inherit a function with the wrong stream type.
    if constexpr (requires {
                    { Hooks::borrow_stream(0, handle) } -> std::same_as<typename Hooks::Stream>;
                  }) {
      return std::make_shared<StreamAdapter<Hooks>>(device,
                                                    Hooks::borrow_stream(device.index(), handle));
    }
    return nullptr;
  }
  std::shared_ptr<EventInterface> make_event(Device device, Timing timing,
                                             Waiting waiting) override {
    return std::make_shared<EventAdapter<Hooks>>(device, timing, waiting);
  }
  void* allocate(int index, std::size_t bytes, Memory memory) override {
    return Hooks::allocate(index, bytes, memory);
  }
  void release(int index, void* pointer, Memory memory) noexcept override {
    Hooks::release(index, pointer, memory);
  }
};

template <class Hooks>
Backend& backend_of() {
  // Never destroyed, because handles in static storage may outlive any other static object.
  static auto* const backend = new BackendAdapter<Hooks>;
  return *backend;
}

// Wraps a concrete stream in a generic handle, for example a stream borrowed from another library.
template <class Hooks>
Stream adopt(typename Hooks::Stream stream) {
  const Device device{backend_of<Hooks>(), stream.device()};
  return Stream{std::make_shared<StreamAdapter<Hooks>>(device, std::move(stream))};
}

// Returns the concrete object behind a handle. Throws Error (wrong_device) if the handle belongs to
// another back end.
template <class Hooks>
typename Hooks::Stream& concrete(const Stream& stream) {
  require_same_backend(stream.device(), Device{backend_of<Hooks>(), 0});
  return static_cast<StreamAdapter<Hooks>&>(stream.interface()).concrete;
}

template <class Hooks>
typename Hooks::Event& concrete(const Event& event) {
  require_same_backend(event.device(), Device{backend_of<Hooks>(), 0});
  return static_cast<EventAdapter<Hooks>&>(event.interface()).concrete;
}

}  // namespace streamgauge
