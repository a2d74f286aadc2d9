// Randomized tests of the allocator: against a model on one thread, and with real data on several.
#include <streamgauge/allocator.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <list>
#include <optional>
#include <random>
#include <set>
#include <thread>
#include <vector>

#include "on_device.h"

namespace streamgauge {
namespace {

constexpr std::size_t mib = 1 << 20;
constexpr std::size_t limit = 64 * mib;

std::size_t rounded(std::size_t bytes) { return (bytes + 511) / 512 * 512; }

class Random {
 public:
  explicit Random(unsigned seed) : engine_{seed} {}
  std::size_t below(std::size_t bound) { return engine_() % bound; }
  // Returns a mix of repeated sizes, arbitrary small sizes and a few large ones.
  std::size_t size() {
    const auto kind = below(10);
    return 1 + (kind < 4 ? 4095 * below(3) : below(kind < 9 ? mib : 12 * mib));
  }

 private:
  std::mt19937 engine_;
};

// A model that tracks which bytes must not be allocated. Each stream is either gated or idle, so
// the model also knows exactly which events are complete.
class Model {
 public:
  explicit Model(unsigned seed) : random_{seed} { allocator_.set_limit(limit); }
  ~Model() { open_all(); }

  void step() {
    Lane& lane = lanes_.at(random_.below(lanes_.size()));
    const auto action = random_.below(100);
    if (action < 35) return allocate(lane);
    if (action < 60) return record_stream(lane);
    if (action < 92) return free();
    if (action < 98) return lane.gate ? open(lane) : close(lane);
    if (action < 99) return replace(lane);
    empty_cache();
  }

  // Checks that the blocks cover each segment, and that they match the model's blocks.
  void compare() const {
    std::set<Place> held;
    std::size_t reserved = 0;
    for (const auto& segment : allocator_.snapshot().segments) {
      auto next = segment.address;
      for (const auto& block : segment.blocks) {
        ASSERT_EQ(block.address, std::exchange(next, next + block.size));
        if (block.state == BlockState::inactive) continue;
        held.insert({block.address, block.size, segment.stream, block.state});
      }
      ASSERT_EQ(next, segment.address + segment.size);
      reserved += segment.size;
    }
    std::set<Place> expected;
    for (const auto& block : blocks_) expected.insert(block.place);
    ASSERT_TRUE(held == expected && held.size() == blocks_.size());
    const auto stats = allocator_.stats();
    ASSERT_EQ(stats.allocated_bytes, total(BlockState::allocated));
    ASSERT_EQ(stats.pending_bytes, total(BlockState::pending_free));
    ASSERT_EQ(stats.reserved_bytes, reserved);
    ASSERT_LE(reserved, limit);
  }

  MemoryStats finish() {
    while (total(BlockState::allocated) > 0) free();
    empty_cache();
    return allocator_.stats();
  }

 private:
  struct Lane {
    Stream stream{Device{"host"}};
    std::optional<Gate> gate;
  };
  struct Place {
    std::uintptr_t address;
    std::size_t size;
    std::uint64_t stream;
    BlockState state;
    auto operator<=>(const Place&) const = default;
  };
  struct Block {
    Allocation allocation;
    Place place;
    std::set<std::uint64_t> users;  // after the free, only the users that are still gated
  };

  void allocate(const Lane& lane) {
    const auto bytes = random_.size();
    auto allocation = allocator_.try_allocate(bytes, lane.stream, Growth::forbidden);
    reclaim();
    if (!allocation) {
      EXPECT_FALSE(has_gap(lane.stream.id(), rounded(bytes)));
      const bool short_of_memory = allocator_.stats().reserved_bytes + rounded(bytes) > limit;
      if (short_of_memory) open_all();  // otherwise it would wait for the gates
      reclaim();
      try {
        allocation = allocator_.allocate(bytes, lane.stream);
      } catch (const Error& error) {
        EXPECT_EQ(error.cause(), Cause::out_of_memory);
        EXPECT_GT(allocator_.stats().reserved_bytes + rounded(bytes), limit);
        return;
      }
    }
    const Place place{reinterpret_cast<std::uintptr_t>(allocation->data()), rounded(bytes),
                      lane.stream.id(), BlockState::allocated};
    blocks_.push_back({std::move(*allocation), place, {}});
  }

  void record_stream(const Lane& lane) {
    Block* const block = pick();
    if (block == nullptr || block->place.state != BlockState::allocated) return;
    block->allocation.record_stream(lane.stream);
    if (lane.stream.id() != block->place.stream) block->users.insert(lane.stream.id());
  }

  void free() {
    Block* const block = pick();
    if (block == nullptr) return;
    if (block->place.state != BlockState::allocated) {
      EXPECT_TRUE(fails(Cause::misuse, "has been freed", [&] { block->allocation.free(); }));
      return;
    }
    block->allocation.free();
    block->place.state = BlockState::pending_free;
    if (block->users.empty()) {
      blocks_.remove_if([&](const Block& each) { return &each == block; });
      return;
    }
    std::erase_if(block->users, [&](std::uint64_t user) {
      return std::ranges::none_of(
          lanes_, [&](const Lane& lane) { return lane.gate && lane.stream.id() == user; });
    });
  }

  static void close(Lane& lane) { lane.gate.emplace(lane.stream, std::chrono::minutes{1}); }
  void open(Lane& lane) {
    lane.gate.reset();
    lane.stream.synchronize();
    for (Block& block : blocks_) {
      if (block.place.state == BlockState::pending_free) block.users.erase(lane.stream.id());
    }
  }
  void open_all() {
    for (Lane& lane : lanes_) open(lane);
  }
  void replace(Lane& lane) {
    open(lane);
    lane.stream = Stream{lane.stream.device()};
  }
  void empty_cache() {
    open_all();
    allocator_.empty_cache();
    reclaim();
    for (const auto& segment : allocator_.snapshot().segments) {
      EXPECT_TRUE(segment.blocks.size() > 1 || segment.blocks[0].state == BlockState::allocated);
    }
  }

  void reclaim() {
    blocks_.remove_if([](const Block& block) {
      return block.place.state == BlockState::pending_free && block.users.empty();
    });
  }
  Block* pick() {
    if (blocks_.empty()) return nullptr;
    return &*std::next(blocks_.begin(), static_cast<std::ptrdiff_t>(random_.below(blocks_.size())));
  }
  std::size_t total(BlockState state) const {
    std::size_t bytes = 0;
    for (const Block& block : blocks_) bytes += block.place.state == state ? block.place.size : 0;
    return bytes;
  }
  bool has_gap(std::uint64_t stream, std::size_t size) const {
    return std::ranges::any_of(allocator_.snapshot().segments, [&](const auto& segment) {
      return segment.stream == stream && segment.small == (size <= mib) &&
             std::ranges::any_of(segment.blocks, [&](const auto& block) {
               return block.state == BlockState::inactive && block.size >= size;
             });
    });
  }

  Random random_;
  Allocator allocator_{Device{"host"}};
  std::array<Lane, 3> lanes_;
  std::list<Block> blocks_;
};

TEST(RandomAllocations, AgreeWithAModel) {
  std::uint64_t errors = 0;
  std::uint64_t retries = 0;
  for (unsigned seed = 1; seed <= 4; ++seed) {
    Model model{seed};
    for (int step = 0; step < 2000; ++step) {
      model.step();
      model.compare();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << step;
    }
    const auto stats = model.finish();
    EXPECT_EQ(stats.reserved_bytes, 0U);
    errors += stats.out_of_memory_errors;
    retries += stats.retries;
  }
  EXPECT_GT(errors, 0U);
  EXPECT_GT(retries, errors);  // some retries helped
}

// Each block is written on its own stream and read on another, and is freed before either has run.
// If it is reused or released too early, this test sees a wrong byte, or a sanitizer reports it.
TEST(RandomAllocations, KeepTheirDataOnManyThreads) {
  const Device device{"host"};
  Allocator allocator{device};
  const std::array streams{Stream{device}, Stream{device}, Stream{device}};
  constexpr int rounds = 500;
  std::atomic<int> intact = 0;
  const auto work = [&](unsigned seed) {
    Random random{seed};
    for (int round = 0; round < rounds; ++round) {
      const Stream& writer = streams.at(random.below(3));
      const Stream& reader = streams.at(random.below(3));
      const auto value = static_cast<std::uint8_t>(random.below(256));
      const auto block = allocator.allocate(1 + random.below(3000), writer);
      writer.launch(probe::Fill{block.data(), value, block.size()});
      reader.wait(writer);
      reader.enqueue([&intact, value, bytes = std::span{block.data(), block.size()}] {
        intact += bytes.front() == std::byte{value} && bytes.back() == std::byte{value} ? 1 : 0;
      });
      block.record_stream(reader);
      const auto extra = random.below(100);
      if (extra == 0) allocator.empty_cache();
      if (extra == 1) allocator.record_history({.max_entries = 1 + random.below(50)});
      if (extra == 2) allocator.record_history({.enabled = HistoryOptions::Enabled::off});
      if (extra == 3) allocator.snapshot();
    }
  };
  {
    const std::array threads{std::jthread{work, 1}, std::jthread{work, 2}, std::jthread{work, 3}};
  }
  allocator.empty_cache();
  synchronize(device);
  EXPECT_EQ(intact, 3 * rounds);
  EXPECT_EQ(allocator.stats().reserved_bytes, 0U);
}

}  // namespace
}  // namespace streamgauge
