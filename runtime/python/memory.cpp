// Bindings for the allocator and its history. streamgauge/memory.py is the public API on top.
#include <streamgauge/allocator.h>
#include <streamgauge/snapshot_format.h>

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "bindings.h"
#include "waiting.h"

namespace streamgauge::python {
namespace {

using Context = HistoryOptions::Context;

// The Python stack at one call to the allocator. It is copied to plain data before the call, with
// the GIL held, because the allocator may run without the GIL.
class CallSite {
 public:
  explicit CallSite(Context level)
      : stack_{wanted >= level ? take() : nullptr}, outer_{std::exchange(innermost, this)} {}
  ~CallSite() { innermost = outer_; }
  CallSite(const CallSite&) = delete;
  CallSite& operator=(const CallSite&) = delete;

  static ScriptStack current() { return innermost != nullptr ? innermost->stack_ : nullptr; }

  static inline Context wanted = Context::none;

 private:
  using Places = std::vector<std::pair<PyObject*, int>>;  // code and line
  struct Known {
    std::vector<py::object> codes;  // kept alive, so that their addresses are not reused
    ScriptStack stack;
  };

  static ScriptStack take() noexcept try {
    Places places;
    std::vector<py::object> codes;
    const auto own = [](auto* object) {
      return py::reinterpret_steal<py::object>(reinterpret_cast<PyObject*>(object));
    };
    auto* frame = PyEval_GetFrame();
    for (py::object held; frame != nullptr; held = own(frame = PyFrame_GetBack(frame))) {
      codes.push_back(own(PyFrame_GetCode(frame)));
      places.emplace_back(codes.back().ptr(), PyFrame_GetLineNumber(frame));
    }

    // A loop allocates from the same few places, so their frames are cached. Never destroyed.
    static auto* const known = new std::map<Places, Known>;
    if (const auto found = known->find(places); found != known->end()) return found->second.stack;
    auto stack = describe(places);
    const auto evicted =
        known->size() < 4096 ? std::map<Places, Known>{} : std::exchange(*known, {});
    known->emplace(std::move(places), Known{std::move(codes), stack});
    return stack;
  } catch (...) {
    return nullptr;  // a free must succeed even without a stack
  }

  static ScriptStack describe(const Places& places) {
    std::vector<Frame> frames;
    for (const auto& [code, line] : places) {
      const auto text = [code = py::handle{code}](const char* field) {
        const py::object string = code.attr(field);
        return std::string{py::reinterpret_steal<py::bytes>(
            PyUnicode_AsEncodedString(string.ptr(), "utf-8", "backslashreplace"))};
      };
      frames.push_back({text("co_filename"), line, text("co_name")});
    }
    return std::make_shared<const std::vector<Frame>>(std::move(frames));
  }

  static inline thread_local const CallSite* innermost = nullptr;
  ScriptStack stack_;
  const CallSite* outer_;
};

struct Free {
  void operator()(Allocation* allocation) const noexcept {
    if (allocation->data() == nullptr) return delete allocation;
    if (must_not_free()) return Dispose{}(allocation);
    const CallSite site{Context::all};
    short_call([&] { delete allocation; });
  }
};

Allocation allocate_on(std::int64_t nbytes, const std::optional<Stream>& chosen) {
  if (nbytes < 0) throw py::value_error{"nbytes must be 0 or more, not " + std::to_string(nbytes)};
  const Stream stream = or_current(chosen);
  Allocator& allocator = allocator_of(stream.device());
  const CallSite site{Context::state};
  auto taken =
      short_call([&] { return allocator.try_allocate(nbytes, stream, Growth::forbidden); });
  if (!taken) {
    const WithoutGil released;
    taken = allocator.try_allocate(nbytes, stream, Growth::allowed);
  }
  if (taken) return std::move(*taken);
  wait_for(stream.device());  // the retry would wait too, but Ctrl-C can interrupt this
  const WithoutGil released;
  return allocator.allocate(nbytes, stream);
}

// Converts a snapshot to Python objects. Shared lists stay shared, as in PyTorch's snapshots.
class Converter {
 public:
  // NOLINTBEGIN(misc-no-recursion): the format has a fixed depth
  py::object operator()(const snapshot_format::Value& value) {
    return std::visit(*this, value.content());
  }
  py::object operator()(const snapshot_format::Dict& members) {
    py::dict dict;
    for (const auto& [key, value] : *members) {
      py::object& name = made_[key];
      dict[name ? name : name = py::str{key}] = (*this)(value);
    }
    return dict;
  }
  py::object operator()(const snapshot_format::List& items) {
    py::object& made = made_[items.get()];
    if (made) return made;
    py::list list;
    for (const auto& item : *items) list.append((*this)(item));
    return made = std::move(list);
  }
  // NOLINTEND(misc-no-recursion)
  py::object operator()(const auto& plain) { return py::cast(plain); }

 private:
  std::map<const void*, py::object> made_;
};

void bind_allocation(py::module_& module) {
  py::class_<Allocation, std::unique_ptr<Allocation, Free>>(
      module, "Allocation",
      "Device memory that belongs to one stream. Dropping the last reference frees it.")
      .def_property_readonly("nbytes", &Allocation::size, "The requested size in bytes.")
      .def_property_readonly("device", &Allocation::device, "The device that holds it.")
      .def(
          "data_ptr",
          [](const Allocation& self) { return reinterpret_cast<std::uintptr_t>(self.data()); },
          "The address of the memory, or 0 once it has been freed.")
      .def("record_stream", &Allocation::record_stream, "stream"_a,
           "Declares that another stream uses the memory. The memory is then reused only after\n"
           "that stream has finished all work submitted before the free. This orders no work.")
      .def(
          "free",
          [](Allocation& self) {
            const CallSite site{Context::all};
            short_call([&] { self.free(); });
          },
          "Frees the memory in stream order, without blocking. A second free raises\n"
          "MisuseError.")
      .def("__repr__", [](const Allocation& self) {
        return py::str{self.data() != nullptr ? "<Allocation of {} bytes at {:#x}>"
                                              : "<Allocation of {} bytes, freed>"}
            .format(self.size(), reinterpret_cast<std::uintptr_t>(self.data()));
      });
  module.def("allocate", allocate_on, "nbytes"_a, "stream"_a = py::none{},
             "Allocates uninitialized memory for a stream, by default the current one. Raises\n"
             "OutOfMemoryError if no memory is available even after emptying the cache.");
}

void bind_cache(py::module_& module) {
  module.def(
      "empty_cache",
      [](const DeviceLike& which) {
        const Device device = to_device(which);
        wait_for(device);
        const CallSite site{Context::all};
        const WithoutGil released;
        allocator_of(device).empty_cache();
      },
      "device"_a = py::none{},
      "Synchronizes the device and releases every segment that holds no allocation.");
  module.def(
      "set_memory_limit",
      [](std::optional<std::int64_t> nbytes, const DeviceLike& device) {
        if (nbytes.value_or(0) < 0) throw py::value_error{"nbytes must be 0 or more, or None"};
        allocator_of(to_device(device)).set_limit(nbytes);
      },
      "nbytes"_a, "device"_a = py::none{},
      "Limits the bytes reserved on the device from now on. None removes the limit.");
  module.def(
      "memory_stats",
      [](const DeviceLike& device) {
        const MemoryStats s = allocator_of(to_device(device)).stats();
        return py::dict{"allocated_bytes"_a = s.allocated_bytes,
                        "pending_bytes"_a = s.pending_bytes,
                        "reserved_bytes"_a = s.reserved_bytes,
                        "peak_allocated_bytes"_a = s.peak_allocated_bytes,
                        "peak_reserved_bytes"_a = s.peak_reserved_bytes,
                        "allocations"_a = s.allocations,
                        "segment_allocations"_a = s.segment_allocations,
                        "retries"_a = s.retries,
                        "out_of_memory_errors"_a = s.out_of_memory_errors};
      },
      "device"_a = py::none{},
      "Returns the allocated, pending and reserved bytes, their peaks, and event counts.");
  module.def(
      "reset_peak_memory_stats",
      [](const DeviceLike& device) { allocator_of(to_device(device)).reset_peaks(); },
      "device"_a = py::none{}, "Resets the peaks to the current values.");
}

void bind_history(py::module_& module) {
  module.def(
      "record_history",
      [](int enabled, int context, int stacks, std::size_t max_entries, bool clear_history) {
        const HistoryOptions options{static_cast<HistoryOptions::Enabled>(enabled),
                                     static_cast<Context>(context),
                                     static_cast<HistoryOptions::Stacks>(stacks),
                                     max_entries,
                                     clear_history,
                                     CallSite::current};
        record_memory_history(options);
        CallSite::wanted = enabled != 0 ? options.context : Context::none;
      },
      "enabled"_a, "context"_a, "stacks"_a, "max_entries"_a, "clear_history"_a,
      "Implements record_memory_history. Each choice is passed as its index.");
  module.def(
      "memory_snapshot",
      [](const DeviceLike& device) {
        return Converter{}(snapshot_format::to_pytorch(memory_snapshot(to_device(device))));
      },
      "device"_a = py::none{},
      "Returns the segments and traces of all devices of that device's back end, in the\n"
      "format of torch.cuda.memory._snapshot.");
  module.def(
      "dump_snapshot",
      [](const py::bytes& path, const DeviceLike& device) {
        const std::string name = path;
        const auto snapshots = memory_snapshot(to_device(device));
        const WithoutGil released;
        dump_memory_snapshot(name, snapshots);
      },
      "path"_a, "device"_a, "Implements dump_memory_snapshot. The path is passed as bytes.");
}

}  // namespace

STREAMGAUGE_SUBMODULE(memory, module) {
  bind_allocation(module);
  bind_cache(module);
  bind_history(module);
}

}  // namespace streamgauge::python
