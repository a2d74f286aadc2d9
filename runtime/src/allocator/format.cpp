#include <streamgauge/snapshot_format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <map>

namespace streamgauge::snapshot_format {
namespace {

using Values = std::vector<Value>;

List list(Values values) { return std::make_shared<const Values>(std::move(values)); }

Dict dict(Members members) { return std::make_shared<const Members>(std::move(members)); }

Value number(auto value) { return static_cast<std::uint64_t>(value); }

// In the order of the enumerators.
constexpr std::array actions{"alloc",         "free_requested", "free_completed",
                             "segment_alloc", "segment_free",   "oom"};
constexpr std::array states{"active_allocated", "active_pending_free", "inactive"};

class Formatter {
 public:
  Dict segment(const MemorySnapshot::Segment& segment, Device device) {
    std::size_t allocated = 0;
    std::size_t active = 0;
    std::size_t requested = 0;
    Values blocks;
    for (const auto& block : segment.blocks) {
      if (block.state == BlockState::allocated) allocated += block.size;
      if (block.state != BlockState::inactive) active += block.size;
      requested += block.requested_size;
      blocks.emplace_back(dict({{"address", number(block.address)},
                                {"size", number(block.size)},
                                {"requested_size", number(block.requested_size)},
                                {"state", states.at(static_cast<std::size_t>(block.state))},
                                {"frames", frames(block.stack.get())}}));
    }
    return dict({{"device", number(device.index())},
                 {"address", number(segment.address)},
                 {"total_size", number(segment.size)},
                 {"allocated_size", number(allocated)},
                 {"active_size", number(active)},
                 {"requested_size", number(requested)},
                 {"stream", segment.stream},
                 {"segment_type", segment.small ? "small" : "large"},
                 {"segment_pool_id", Pair{}},
                 {"is_expandable", false},
                 {"frames", frames(segment.stack.get())},
                 {"blocks", list(std::move(blocks))}});
  }

  Dict entry(const TraceEntry& entry) {
    const bool oom = entry.action == TraceEntry::Action::oom;
    return dict({{"action", actions.at(static_cast<std::size_t>(entry.action))},
                 {oom ? "device_free" : "addr", number(entry.address)},
                 {"size", number(entry.size)},
                 {"stream", entry.stream},
                 {"time_us", number(entry.time.time_since_epoch() / std::chrono::microseconds{1})},
                 {"frames", frames(entry.stack.get())}});
  }

 private:
  List frames(const Stack* stack) {
    const Stack none;
    if (stack == nullptr) stack = &none;
    List& known = stacks_[{stack->script.get(), stack->return_addresses}];
    if (known) return known;
    Values frames;
    for (const Frame& frame : stack->frames()) {
      frames.emplace_back(dict({{"filename", frame.filename},
                                {"line", number(std::max(frame.line, 0))},
                                {"name", frame.name}}));
    }
    return known = list(std::move(frames));
  }

  std::map<std::pair<const void*, std::vector<void*>>, List> stacks_;
};

}  // namespace

Value to_pytorch(std::span<const MemorySnapshot> snapshots) {
  Formatter format;
  Values segments;
  Values traces;  // indexed by device
  for (const auto& [device, held, trace] : snapshots) {
    for (const auto& segment : held) segments.emplace_back(format.segment(segment, device));
    Values entries;
    entries.reserve(trace.size());
    for (const auto& entry : trace) entries.emplace_back(format.entry(entry));
    while (std::ssize(traces) <= device.index()) traces.emplace_back(list({}));
    traces[device.index()] = list(std::move(entries));
  }
  return dict(
      {{"segments", list(std::move(segments))}, {"device_traces", list(std::move(traces))}});
}

}  // namespace streamgauge::snapshot_format
