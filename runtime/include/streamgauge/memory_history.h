// The state and the history of an allocator, in the terms of PyTorch's memory snapshots.
#pragma once

#include <streamgauge/device.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace streamgauge {

struct Frame {
  std::string filename;
  int line;
  std::string name;
};

// The stack frames of an interpreter, innermost first. Calls from the same place may share them.
using ScriptStack = std::shared_ptr<const std::vector<Frame>>;

// The call stack of an allocation or a free.
struct Stack {
  std::vector<void*> return_addresses;
  ScriptStack script;

  // Returns the frames, innermost first. A native frame has no line number. If its function is not
  // exported, its name is the offset in the file, which you can pass to addr2line.
  std::vector<Frame> frames() const;
};

// The first four fields match the arguments of torch.cuda.memory._record_memory_history.
struct HistoryOptions {
  enum class Enabled {
    off,
    state,  // only the stacks of current allocations
    all,    // also a trace of every action
  };
  // Which stacks are kept. Each level includes the levels before it.
  enum class Context {
    none,
    state,  // those of allocations, until they are freed
    alloc,  // also those of allocations in the trace
    all,    // also those of frees
  };
  enum class Stacks {
    script,  // only the frames that `script_stack` returns
    all,     // also native frames
  };

  Enabled enabled = Enabled::all;
  Context context = Context::all;
  Stacks stacks = Stacks::all;
  // The number of trace entries kept for each device, at least 1. The oldest are dropped first.
  std::size_t max_entries = 100'000;
  // Discards the trace so far. Setting `enabled` to anything but `all` discards it too, because a
  // trace with a gap would be misleading.
  bool clear_history = false;
  // Called on the allocating or freeing thread, with no lock held. It may return null.
  ScriptStack (*script_stack)() = nullptr;
};

struct TraceEntry {
  enum class Action { alloc, free_requested, free_completed, segment_alloc, segment_free, oom };

  Action action;
  // For `oom` this holds the available bytes, as in PyTorch: the room below the limit, or 0 if
  // there is no limit.
  std::uintptr_t address;
  std::size_t size;      // as requested, not as rounded
  std::uint64_t stream;  // the id of the stream that the memory belongs to
  std::chrono::system_clock::time_point time;
  std::shared_ptr<const Stack> stack;  // this and the stacks below may be null
};

enum class BlockState {
  allocated,
  pending_free,  // freed, and waiting for an event
  inactive,
};

// The state of one allocator at one moment.
struct MemorySnapshot {
  struct Block {
    std::uintptr_t address;
    std::size_t size;
    std::size_t requested_size;
    BlockState state;
    std::shared_ptr<const Stack> stack;
  };
  // The memory from one allocation by the back end.
  struct Segment {
    std::uintptr_t address;
    std::size_t size;
    std::uint64_t stream;
    bool small;  // serves requests of up to 1 MiB
    std::shared_ptr<const Stack> stack;
    std::vector<Block> blocks;  // they cover the whole segment, in address order
  };

  Device device;
  std::vector<Segment> segments;  // in address order
  std::vector<TraceEntry> trace;  // oldest first
};

// Applies the options to the allocator_of every device, including devices that have not been used
// yet. Thread-safe. Throws Error (misuse) if max_entries is 0.
void record_memory_history(const HistoryOptions& options = {});

// Returns a snapshot for each device of that device's back end. PyTorch's format cannot hold more
// than one back end. Thread-safe, and does not wait for the device.
std::vector<MemorySnapshot> memory_snapshot(Device device = current_device());

// Writes a pickle file that PyTorch's memory viewers can read. The file is replaced atomically.
// Throws Error (native) if it cannot be written.
void dump_memory_snapshot(const std::string& path,
                          std::span<const MemorySnapshot> snapshots = memory_snapshot());

}  // namespace streamgauge
