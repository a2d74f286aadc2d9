// A stream-ordered caching allocator, for every device with Capability::memory.
#pragma once

#include <streamgauge/device.h>
#include <streamgauge/memory_history.h>
#include <streamgauge/stream.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

namespace streamgauge {

namespace caching {
struct Block;
class Cache;
}  // namespace caching

// Uninitialized device memory that belongs to the stream it was allocated on. You may free it as
// soon as you have submitted the last work that uses it. `record_stream` and `free` are
// thread-safe. Neither blocks, unless the launch queue of a recorded stream is full.
class Allocation {
 public:
  Allocation(Allocation&& other) noexcept
      : cache_{other.cache_},
        block_{std::exchange(other.block_, nullptr)},
        data_{other.data_},
        size_{other.size_} {}
  Allocation& operator=(Allocation other) noexcept {
    std::swap(cache_, other.cache_);
    std::swap(block_, other.block_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Allocation() {
    if (block_ != nullptr) drop();
  }

  // Aligned to 256 bytes, or to at least 64 on a plugin. Null after a free or a move.
  std::byte* data() const noexcept { return block_ != nullptr ? data_ : nullptr; }
  std::size_t size() const noexcept { return size_; }
  Device device() const noexcept;

  // Declares that another stream of the same back end uses the memory. The memory is then reused
  // only after that stream has finished all work submitted before the free. This call does not
  // order any work. Throws Error (misuse) after a free.
  void record_stream(const Stream& stream) const;
  // Throws Error (misuse) on a second free, even if the memory has been reused. If recording an
  // event on one of the streams fails, it throws that error. The memory still counts as freed, and
  // later allocations retry the event.
  void free();

 private:
  friend class caching::Cache;
  Allocation(caching::Cache& cache, caching::Block& block) noexcept;
  void drop() noexcept;

  caching::Cache* cache_;
  caching::Block* block_;
  std::byte* data_;
  std::size_t size_;
};

// The byte counts are sums of whole blocks. A block's size is a multiple of 512.
struct MemoryStats {
  std::size_t allocated_bytes = 0;
  std::size_t pending_bytes = 0;   // freed, but other streams may still be using it
  std::size_t reserved_bytes = 0;  // held from the back end: allocated, pending and cached
  std::size_t peak_allocated_bytes = 0;
  std::size_t peak_reserved_bytes = 0;
  std::uint64_t allocations = 0;  // this and the next three are never reset
  std::uint64_t segment_allocations = 0;
  std::uint64_t retries = 0;  // how often the cache was emptied because memory ran out
  std::uint64_t out_of_memory_errors = 0;
};

// Whether the allocator may request a new segment from the device. CUDA may synchronize to do that.
enum class Growth { forbidden, allowed };

// A caching allocator for one device. Thread-safe. It must outlive its allocations and all work
// that uses them.
class Allocator {
 public:
  // Throws Error (unsupported) if the device has no memory.
  explicit Allocator(Device device);
  ~Allocator();
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;

  // Reclaims the blocks whose events are complete. Then allocates from the stream's own cache, or
  // else from a new segment. If the device has no memory left, it empties the cache (which blocks),
  // tries once more, and throws Error (out_of_memory). Throws Error (wrong_device) for a stream of
  // another device, and Error (misuse) if a stream needs a new segment during a graph capture.
  Allocation allocate(std::size_t bytes, const Stream& stream);
  // Like `allocate`, but returns std::nullopt instead of emptying the cache. With Growth::forbidden
  // it never blocks.
  std::optional<Allocation> try_allocate(std::size_t bytes, const Stream& stream, Growth growth);

  // Releases every segment that holds no allocation, including those of destroyed streams. It first
  // synchronizes the device, so it blocks and may throw what `synchronize` throws.
  void empty_cache();
  // Limits the reserved bytes from now on. std::nullopt removes the limit.
  void set_limit(std::optional<std::size_t> bytes);

  MemoryStats stats() const;
  void reset_peaks();

  // Throws Error (misuse) if max_entries is 0.
  void record_history(const HistoryOptions& options = {});
  MemorySnapshot snapshot() const;

 private:
  std::unique_ptr<caching::Cache> cache_;
};

// Returns the device's allocator, which all threads share. It is never destroyed, so allocations
// may have static storage, and work may still be pending at exit.
Allocator& allocator_of(Device device = current_device());

inline Allocation allocate(std::size_t bytes, const Stream& stream = current_stream()) {
  return allocator_of(stream.device()).allocate(bytes, stream);
}

}  // namespace streamgauge
