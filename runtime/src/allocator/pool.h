#pragma once

#include <streamgauge/buffer.h>
#include <streamgauge/memory_history.h>
#include <streamgauge/stream.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <set>
#include <utility>
#include <vector>

namespace streamgauge::caching {

// These sizes are the same as in PyTorch.
constexpr std::size_t granule = 512;
constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t largest_small_block = mebibyte;

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

constexpr std::size_t block_size(std::size_t bytes) {
  constexpr std::size_t max_size = std::size_t{1} << 60;  // rounding cannot overflow
  return round_up(std::clamp(bytes, granule, max_size), granule);
}

constexpr std::size_t segment_size(std::size_t block) {
  if (block <= largest_small_block) return 2 * mebibyte;
  return block < 10 * mebibyte ? 20 * mebibyte : round_up(block, 2 * mebibyte);
}

class Pool;
struct Segment;

struct Block {
  std::byte* data;
  std::size_t size;
  Pool* pool;
  Segment* segment;
  std::list<Block>::iterator place{};  // its position in the segment's list
  bool indexed = false;
  Block* next_recent = nullptr;

  BlockState state = BlockState::inactive;
  std::size_t requested = 0;
  std::vector<Stream> users{};  // added by record_stream, and cleared by the free
  std::size_t waits = 0;        // after the free, how many users may still be using it
  std::shared_ptr<const Stack> allocated_by{};
  std::shared_ptr<const Stack> freed_by{};
};

struct Segment {
  Segment(Device device, std::size_t bytes, bool for_small_blocks)
      : buffer{device, bytes}, small{for_small_blocks} {}

  Buffer buffer;
  bool small;  // small blocks get their own segments, so they cannot pin a large one
  std::shared_ptr<const Stack> allocated_by;
  std::list<Block> blocks;
};

// The segments of one stream, split into blocks by best fit. Merging and splitting cost several
// times as much as malloc, and programs request the same sizes repeatedly. So a freed block is not
// merged at once. It stays on a stack for its size until a request finds no exact match.
class Pool {
 public:
  explicit Pool(std::uint64_t id) : stream{id} {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  // Returns a block of exactly this size, or null.
  Block* take(std::size_t size) {
    Block*& top = recent(size);
    if (top == nullptr || top->size != size) return take_best_fit(size);
    return std::exchange(top, top->next_recent);
  }
  void give_back(Block& block) noexcept {
    block.next_recent = std::exchange(recent(block.size), &block);
  }

  // Segments are passed in lists, so that they are created and destroyed outside the allocator's
  // lock. `fresh` holds one segment. Returns a block of `size` bytes from its start.
  Block& add(std::list<Segment> fresh, std::size_t size);
  std::list<Segment> remove_unused();
  const std::list<Segment>& segments() const noexcept { return segments_; }

  const std::uint64_t stream;

 private:
  struct SmallestFirst {
    using is_transparent = void;
    bool operator()(const Block* a, const Block* b) const noexcept {
      return std::pair{a->size, a->data} < std::pair{b->size, b->data};
    }
    bool operator()(const Block* block, std::size_t size) const noexcept {
      return block->size < size;
    }
  };
  using Index = std::set<Block*, SmallestFirst>;

  Block*& recent(std::size_t size) noexcept { return recent_[size / granule % recent_.size()]; }
  Index& index_for(bool small) noexcept { return small ? small_ : large_; }

  Block* take_best_fit(std::size_t size);
  void insert(Segment& segment, std::list<Block>::iterator before, std::byte* data,
              std::size_t size);
  Block& split(Block& block, std::size_t size);
  void merge_recent();
  void index(Block& block);
  void unindex(Block& block) noexcept;

  std::array<Block*, 61> recent_{};  // a prime, so that powers of two spread out
  Index small_;
  Index large_;
  std::list<Segment> segments_;
};

}  // namespace streamgauge::caching
