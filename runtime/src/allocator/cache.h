#pragma once

#include <streamgauge/allocator.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "history.h"
#include "pending_frees.h"
#include "pool.h"
#include "spin_lock.h"

namespace streamgauge::caching {

// The implementation of Allocator. One lock guards it. Nothing that can wait for a stream or an
// interpreter may run under that lock. That rules out synchronizing, creating or releasing a
// segment, creating or recording an event, capturing a stack, and dropping a stream handle.
//
// The fast paths of allocating and freeing are defined in this header, so that they are inlined.
class Cache {
 public:
  explicit Cache(Device device) : device_{device} {}

  Device device() const noexcept { return device_; }

  Allocation allocate(std::size_t bytes, const Stream& stream) {
    SharedStack stack = history_.stack(Context::state);
    Block* const block = reuse(bytes, stream, stack);
    return {*this, block != nullptr ? *block : allocate_slow(bytes, stream, stack)};
  }
  std::optional<Allocation> try_allocate(std::size_t bytes, const Stream& stream, Growth growth) {
    SharedStack stack = history_.stack(Context::state);
    Block* block = reuse(bytes, stream, stack);
    int native_code = 0;
    if (block == nullptr && growth == Growth::allowed)
      block = grow(bytes, stream, stack, native_code);
    if (block == nullptr) return std::nullopt;
    return Allocation{*this, *block};
  }

  // `owned` is the Allocation's own pointer, which only changes under the lock.
  void record_stream(Block* const& owned, const Stream& stream);
  void free(Block*& owned) {
    const SharedStack stack = history_.stack(Context::all);
    std::unique_lock lock{lock_};
    if (owned == nullptr) throw_freed("free it again");
    Block& block = *std::exchange(owned, nullptr);
    stats_.allocated_bytes -= block.size;
    note(Action::free_requested, block, stack);
    if (!block.users.empty()) return wait_for_users(block, stack, lock);
    recycle(block);
    history_.complete_at_once();
  }

  void empty();
  void set_limit(std::optional<std::size_t> bytes);
  MemoryStats stats() const;
  void reset_peaks();
  void record_history(const HistoryOptions& options);
  MemorySnapshot snapshot() const;

 private:
  using Action = History::Action;
  using Context = History::Context;

  Block* reuse(std::size_t bytes, const Stream& stream, SharedStack& stack) {
    if (any_pending_ && !stream.interface().capturing()) reclaim();
    const std::scoped_lock lock{lock_};
    Pool& pool = stream.interface().serial == last_serial_ ? *last_pool_ : pool_of(stream);
    Block* const block = pool.take(block_size(bytes));
    if (block != nullptr) mark_allocated(*block, bytes, stack);
    return block;
  }
  void mark_allocated(Block& block, std::size_t bytes, SharedStack& stack) {
    block.state = BlockState::allocated;
    block.requested = bytes;
    block.allocated_by.swap(stack);
    ++stats_.allocations;
    stats_.allocated_bytes += block.size;
    stats_.peak_allocated_bytes = std::max(stats_.peak_allocated_bytes, stats_.allocated_bytes);
    note(Action::alloc, block, block.allocated_by);
  }
  static void recycle(Block& block) noexcept {
    block.state = BlockState::inactive;
    block.allocated_by.reset();
    block.pool->give_back(block);
  }
  void note(Action action, const Block& block, const SharedStack& stack) {
    history_.note(action, block.data, block.requested, block.pool->stream, stack);
  }

  // These acquire the lock themselves.
  Block& allocate_slow(std::size_t bytes, const Stream& stream, SharedStack& stack);
  Block* grow(std::size_t bytes, const Stream& stream, SharedStack& stack, int& native_code);
  [[noreturn]] void throw_out_of_memory(std::size_t bytes, const Stream& stream,
                                        const SharedStack& stack, int native_code);
  bool await(Block& block, const Stream& user);
  void defer_wait(Block& block, const Stream& user);
  void reclaim();

  // The caller of these must hold the lock.
  void wait_for_users(Block& block, const SharedStack& stack, std::unique_lock<SpinLock>& lock);
  void end_wait(Block& block);
  std::uint64_t id_of(const Stream& stream);
  Pool& pool_of(const Stream& stream);
  std::size_t bytes_below_limit() const noexcept;
  [[noreturn]] static void throw_freed(const char* action);

  const Device device_;
  mutable SpinLock lock_;
  std::atomic<bool> any_pending_{false};
  std::uint64_t last_serial_ = 0;
  Pool* last_pool_ = nullptr;
  MemoryStats stats_;
  History history_;

  // Pools are keyed by stream id, because a native handle may be reused for another stream. Ids are
  // cached by the handle's serial, because asking the device is slow, and unsafe during a capture.
  std::map<std::uint64_t, Pool> pools_;
  std::map<std::uint64_t, std::uint64_t> ids_;

  PendingFrees pending_;
  std::vector<std::pair<Block*, Stream>> deferred_waits_;  // events that could not be recorded yet

  std::optional<std::size_t> limit_;
  std::size_t requested_bytes_ = 0;  // bytes requested from the back end, not yet received
  std::mutex emptying_;              // makes a retry wait for another thread's release of segments
};

}  // namespace streamgauge::caching
