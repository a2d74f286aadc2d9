// The allocator and its history. streamgauge/memory.py is their public face.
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

// Python's stack at one call of the allocator. It is taken beforehand, with the GIL, as plain data;
// so the allocator, which may run without the GIL, never has to ask for it.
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
    std::vector<py::object> codes;  // alive, so that no other code takes their addresses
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

    // A loop comes from the same few places, which share their frames. Never destroyed.
    static auto* const known = new std::map<Places, Known>;
    if (const auto found = known->find(places); found != known->end()) return found->second.stack;
    auto stack = describe(places);
    const auto forgotten =
        known->size() < 4096 ? std::map<Places, Known>{} : std::exchange(*known, {});
    known->emplace(std::move(places), Known{std::move(codes), stack});
    return stack;
  } catch (...) {
    return nullptr;  // a free must go ahead, with a stack or without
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
    briefly([&] { delete allocation; });
  }
};

Allocation allocate_on(std::int64_t nbytes, const std::optional<Stream>& chosen) {
  if (nbytes < 0) throw py::value_error{"nbytes must be 0 or more, not " + std::to_string(nbytes)};
  const Stream stream = or_current(chosen);
  Allocator& allocator = allocator_of(stream.device());
  const CallSite site{Context::state};
  auto taken = briefly([&] { return allocator.try_allocate(nbytes, stream, Growth::forbidden); });
  if (!taken) {
    const WithoutGil released;
    taken = allocator.try_allocate(nbytes, stream, Growth::allowed);
  }
  if (taken) return std::move(*taken);
  wait_for(stream.device());  // as the retry would, but so that Ctrl-C interrupts it
  const WithoutGil released;
  return allocator.allocate(nbytes, stream);
}

// Lists that the format shares stay shared, as in PyTorch's snapshots.
class Converter {
 public:
  // NOLINTBEGIN(misc-no-recursion): as deep as the format, which is fixed
  py::object operator()(const snapshot_format::Value& value) { return std::visit(*this, value.content()); }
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
      .def_property_readonly("nbytes", &Allocation::size, "The size that was asked for.")
      .def_property_readonly("device", &Allocation::device, "The device that holds it.")
      .def(
          "data_ptr",
          [](const Allocation& self) { return reinterpret_cast<std::uintptr_t>(self.data()); },
          "The address of the memory, or 0 once it has been freed.")
      .def("record_stream", &Allocation::record_stream, "stream"_a,
           "Notes that another stream uses the memory. It is then reused only when all that the\n"
           "stream has been given by the time of the free is done. This orders no work.")
      .def(
          "free",
          [](Allocation& self) {
            const CallSite site{Context::all};
            briefly([&] { self.free(); });
          },
          "Gives the memory back in stream order, without blocking. A second free raises\n"
          "MisuseError.")
      .def("__repr__", [](const Allocation& self) {
        return py::str{self.data() != nullptr ? "<Allocation of {} bytes at {:#x}>"
                                              : "<Allocation of {} bytes, freed>"}
            .format(self.size(), reinterpret_cast<std::uintptr_t>(self.data()));
      });
  module.def("allocate", allocate_on, "nbytes"_a, "stream"_a = py::none{},
             "Uninitialised memory for a stream, by default the current one, from its cache if\n"
             "possible. Raises OutOfMemoryError if there is none even after emptying the cache.");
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
      "Synchronizes the device and gives back every segment that holds no allocation.");
  module.def(
      "set_memory_limit",
      [](std::optional<std::int64_t> nbytes, const DeviceLike& device) {
        if (nbytes.value_or(0) < 0) throw py::value_error{"nbytes must be 0 or more, or None"};
        allocator_of(to_device(device)).set_limit(nbytes);
      },
      "nbytes"_a, "device"_a = py::none{},
      "The most that may be reserved on the device from now on. None lifts the limit.");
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
      "The device's allocated, pending and reserved bytes, their peaks, and counts of what "
      "happened.");
  module.def(
      "reset_peak_memory_stats",
      [](const DeviceLike& device) { allocator_of(to_device(device)).reset_peaks(); },
      "device"_a = py::none{}, "Sets the peaks to the present values.");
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
      "record_memory_history, with each choice as its position.");
  module.def(
      "memory_snapshot",
      [](const DeviceLike& device) {
        return Converter{}(snapshot_format::to_pytorch(memory_snapshot(to_device(device))));
      },
      "device"_a = py::none{},
      "The segments and traces of all devices of that device's back end, as\n"
      "torch.cuda.memory._snapshot gives them.");
  module.def(
      "dump_snapshot",
      [](const py::bytes& path, const DeviceLike& device) {
        const std::string name = path;
        const auto snapshots = memory_snapshot(to_device(device));
        const WithoutGil released;
        dump_memory_snapshot(name, snapshots);
      },
      "path"_a, "device"_a, "dump_memory_snapshot, with the path encoded.");
}

}  // namespace

STREAMGAUGE_SUBMODULE(memory, module) {
  bind_allocation(module);
  bind_cache(module);
  bind_history(module);
}

}  // namespace streamgauge::python
