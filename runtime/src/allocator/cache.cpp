#include "cache.h"

#include <streamgauge/backend/relaxed_capture.h>
#include <streamgauge/backend/task_runner.h>
#include <streamgauge/error.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <limits>
#include <list>
#include <new>
#include <string>

namespace streamgauge::caching {
namespace {

std::string format_bytes(std::size_t bytes) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), bytes < mebibyte ? "%zu bytes" : "%zu bytes (%.1f MiB)",
                bytes, static_cast<double>(bytes) / mebibyte);
  return text.data();
}

void refuse_per_thread(const Stream& stream) {
  if (!stream.interface().is_per_thread()) return;
  throw Error{Cause::misuse,
              "the allocator cannot use cudaStreamPerThread, because it is a different stream in "
              "each thread; create a stream instead"};
}

void refuse_capturing(const Stream& stream) {
  if (!stream.interface().capturing()) return;
  throw Error{Cause::misuse,
              "cannot reserve new memory for a stream that is being captured; run the same "
              "allocations on it once before the capture"};
}

MemorySnapshot::Segment describe(const Segment& segment, std::uint64_t stream) {
  const auto address = [](const std::byte* data) { return reinterpret_cast<std::uintptr_t>(data); };
  std::vector<MemorySnapshot::Block> blocks;
  for (const Block& block : segment.blocks) {
    const bool idle = block.state == BlockState::inactive;
    if (idle && !blocks.empty() && blocks.back().state == block.state) {
      blocks.back().size += block.size;  // the pool merges them only on demand
    } else {
      blocks.push_back({address(block.data), block.size, idle ? 0 : block.requested, block.state,
                        block.allocated_by});
    }
  }
  return {address(segment.buffer.data()), segment.buffer.size(), stream, segment.small,
          segment.allocated_by,           std::move(blocks)};
}

}  // namespace

// ---- Streams

std::uint64_t Cache::id_of(const Stream& stream) {
  const auto serial = stream.interface().serial;
  if (const auto known = ids_.find(serial); known != ids_.end()) return known->second;
  refuse_per_thread(stream);
  refuse_capturing(stream);
  if (ids_.size() == 1024) ids_.clear();  // most entries belong to destroyed handles
  return ids_.emplace(serial, stream.id()).first->second;
}

Pool& Cache::pool_of(const Stream& stream) {
  if (stream.device() != device_) {
    throw Error{Cause::wrong_device, "the allocator of " + device_.name() +
                                         " cannot serve a stream of " + stream.device().name() +
                                         "; use that device's allocator"};
  }
  const auto id = id_of(stream);
  last_pool_ = &pools_.try_emplace(id, id).first->second;
  last_serial_ = stream.interface().serial;
  return *last_pool_;
}

// ---- Use by other streams

void Cache::throw_freed(const char* action) {
  throw Error{Cause::misuse,
              std::string{"this allocation has been freed, so you cannot "} + action};
}

void Cache::record_stream(Block* const& owned, const Stream& stream) {
  require_same_backend(device_, stream.device());
  refuse_per_thread(stream);
  const std::scoped_lock lock{lock_};
  if (owned == nullptr) throw_freed("record a stream on it; do that before the free");
  auto& users = owned->users;
  if (std::ranges::find(users, stream) == users.end()) users.push_back(stream);
}

void Cache::wait_for_users(Block& block, const SharedStack& stack,
                           std::unique_lock<SpinLock>& lock) {
  const auto users = std::exchange(block.users, {});
  block.state = BlockState::pending_free;
  block.waits = users.size();
  block.freed_by = stack;
  stats_.pending_bytes += block.size;
  any_pending_ = true;
  lock.unlock();
  std::exception_ptr failure;
  for (const Stream& user : users) {
    try {
      if (await(block, user)) continue;
    } catch (...) {
      if (!failure) failure = std::current_exception();
    }
    defer_wait(block, user);
  }
  if (failure) std::rethrow_exception(failure);
}

// Records an event on `user` for the block to wait for. During a capture it does nothing and
// returns false, because an event recorded in a capture can never be queried.
bool Cache::await(Block& block, const Stream& user) {
  if (user.interface().capturing()) return false;
  std::unique_lock lock{lock_};
  const auto id = id_of(user);
  if (id == block.pool->stream && user.device() == device_) {
    end_wait(block);
    return true;
  }
  EventPool& events = pending_.events_of(user.device());
  lock.unlock();
  auto event = events.take();
  event->record(user);  // blocks if the launch queue is full
  lock.lock();
  pending_.add(block, std::move(event), id);
  return true;
}

void Cache::defer_wait(Block& block, const Stream& user) {
  const std::scoped_lock lock{lock_};
  deferred_waits_.emplace_back(&block, user);
}

void Cache::end_wait(Block& block) {
  if (--block.waits > 0) return;
  stats_.pending_bytes -= block.size;
  if (stats_.pending_bytes == 0) any_pending_ = false;
  recycle(block);
  note(Action::free_completed, block, std::exchange(block.freed_by, nullptr));
}

void Cache::reclaim() {
  const RelaxedCapture relaxed{device_.backend()};
  std::unique_lock lock{lock_};
  if (!deferred_waits_.empty()) {
    auto deferred = std::exchange(deferred_waits_, {});
    lock.unlock();
    bool capturing = false;
    for (const auto& [block, user] : deferred) {
      try {
        if (await(*block, user)) continue;
        capturing = true;
      } catch (...) {  // NOLINT(bugprone-empty-catch): one broken stream must not stop all others
      }
      defer_wait(*block, user);
    }
    if (capturing) return;  // make no more calls during a known capture
    deferred.clear();
    lock.lock();
  }
  pending_.poll([this](Block& block) { end_wait(block); });
}

// ---- Segments

std::size_t Cache::bytes_below_limit() const noexcept {
  const auto limit = limit_.value_or(std::numeric_limits<std::size_t>::max());
  return (limit - std::min(limit, stats_.reserved_bytes + requested_bytes_)) / granule * granule;
}

Block& Cache::allocate_slow(std::size_t bytes, const Stream& stream, SharedStack& stack) {
  int native_code = 0;
  if (Block* const block = grow(bytes, stream, stack, native_code)) return *block;
  empty();
  {
    const std::scoped_lock lock{lock_};
    ++stats_.retries;
  }
  if (Block* const block = reuse(bytes, stream, stack)) return *block;
  if (Block* const block = grow(bytes, stream, stack, native_code)) return *block;
  throw_out_of_memory(bytes, stream, stack, native_code);
}

Block* Cache::grow(std::size_t bytes, const Stream& stream, SharedStack& stack, int& native_code) {
  refuse_capturing(stream);
  const auto size = block_size(bytes);
  std::list<Segment> fresh;
  std::unique_lock lock{lock_};
  const auto segment_bytes = std::min(segment_size(size), bytes_below_limit());
  if (segment_bytes < size) return nullptr;
  requested_bytes_ += segment_bytes;
  lock.unlock();
  try {
    fresh.emplace_back(device_, segment_bytes, size <= largest_small_block);
  } catch (const Error& error) {
    native_code = error.native_code();  // if the device has failed, `empty` reports it
  } catch (const std::bad_alloc&) {
    native_code = 0;
  }
  lock.lock();
  requested_bytes_ -= segment_bytes;
  if (fresh.empty()) return nullptr;

  fresh.front().allocated_by = stack;
  Block& block = pool_of(stream).add(std::move(fresh), size);
  ++stats_.segment_allocations;
  stats_.reserved_bytes += segment_bytes;
  stats_.peak_reserved_bytes = std::max(stats_.peak_reserved_bytes, stats_.reserved_bytes);
  history_.note(Action::segment_alloc, block.data, segment_bytes, block.pool->stream, stack);
  mark_allocated(block, bytes, stack);
  return &block;
}

void Cache::throw_out_of_memory(std::size_t bytes, const Stream& stream, const SharedStack& stack,
                                int native_code) {
  const std::scoped_lock lock{lock_};
  ++stats_.out_of_memory_errors;
  history_.note(Action::oom, limit_ ? bytes_below_limit() : 0, bytes, id_of(stream), stack);
  const bool limited = limit_ && bytes_below_limit() < block_size(bytes);
  throw Error{Cause::out_of_memory,
              device_.name() + " is out of memory: asked for " + format_bytes(bytes) + " with " +
                  format_bytes(stats_.allocated_bytes) + " allocated and " +
                  format_bytes(stats_.reserved_bytes) + " reserved; free some memory, or " +
                  (limited ? "raise the limit of " + format_bytes(*limit_) : "ask for less"),
              native_code};
}

void Cache::empty() {
  TaskRunner::refuse_inside("empty the allocator's cache");  // before any segment is removed
  const SharedStack stack = history_.stack(Context::all);
  const std::scoped_lock one_at_a_time{emptying_};
  reclaim();
  std::unique_lock lock{lock_};
  const auto busy = pending_.devices();
  lock.unlock();
  for (const Device device : busy) synchronize(device);
  reclaim();

  std::list<Segment> unused;
  lock.lock();
  last_serial_ = 0;
  for (auto& [stream, pool] : pools_) {
    auto segments = pool.remove_unused();
    for (const Segment& segment : segments) {
      const Buffer& buffer = segment.buffer;
      stats_.reserved_bytes -= buffer.size();
      history_.note(Action::segment_free, buffer.data(), buffer.size(), stream, stack);
    }
    unused.splice(unused.end(), segments);
  }
  std::erase_if(pools_, [](const auto& entry) { return entry.second.segments().empty(); });
  lock.unlock();
  // Its own stream may still be using a cached block, even if no handle to that stream is left.
  if (!unused.empty()) synchronize(device_);
}

void Cache::set_limit(std::optional<std::size_t> bytes) {
  const std::scoped_lock lock{lock_};
  limit_ = bytes;
}

// ---- Statistics and history

MemoryStats Cache::stats() const {
  const std::scoped_lock lock{lock_};
  return stats_;
}

void Cache::reset_peaks() {
  const std::scoped_lock lock{lock_};
  stats_.peak_allocated_bytes = stats_.allocated_bytes;
  stats_.peak_reserved_bytes = stats_.reserved_bytes;
}

void Cache::record_history(const HistoryOptions& options) {
  const std::scoped_lock lock{lock_};
  history_.configure(options);
}

MemorySnapshot Cache::snapshot() const {
  const std::scoped_lock lock{lock_};
  MemorySnapshot snapshot{device_, {}, history_.trace()};
  for (const auto& [stream, pool] : pools_) {
    for (const Segment& segment : pool.segments()) {
      snapshot.segments.push_back(describe(segment, stream));
    }
  }
  std::ranges::sort(snapshot.segments, {}, &MemorySnapshot::Segment::address);
  return snapshot;
}

}  // namespace streamgauge::caching
