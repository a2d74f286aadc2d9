// Covers what the cache.* rules do not: sizes, ownership, graph capture and reused stream handles.
#include <streamgauge/allocator.h>
#include <streamgauge/backend/adapter.h>
#include <streamgauge/host/hooks.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <future>
#include <optional>
#include <utility>
#include <vector>

#include "on_device.h"

namespace streamgauge {
namespace {

constexpr std::size_t mib = 1 << 20;

class Allocating : public OnDevice {};
ON_BACKENDS(Allocating, "cuda", "host", "immediate");

TEST_P(Allocating, RoundsBlocksAndSegments) {
  struct Sizes {
    std::size_t asked, block, segment;
  };
  const Stream stream{device()};
  for (const auto [asked, block, segment] :
       {Sizes{0, 512, 2 * mib}, Sizes{513, 1024, 2 * mib}, Sizes{mib, mib, 2 * mib},
        Sizes{mib + 1, mib + 512, 20 * mib}, Sizes{(10 * mib) + 1, (10 * mib) + 512, 12 * mib}}) {
    Allocator allocator{device()};
    const auto allocation = allocator.allocate(asked, stream);
    EXPECT_EQ(allocation.size(), asked);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(allocation.data()) % 256, 0U);
    EXPECT_EQ(allocator.stats().allocated_bytes, block);
    EXPECT_EQ(allocator.stats().reserved_bytes, segment);
  }
}

TEST_P(Allocating, DestructorAndAssignmentFreeTheMemory) {
  Allocator allocator{device()};
  const Stream stream{device()};
  {
    auto kept = allocator.allocate(512, stream);
    kept = allocator.allocate(1024, stream);
    EXPECT_EQ(allocator.stats().allocated_bytes, 1024U);
  }
  EXPECT_EQ(allocator.stats().allocated_bytes, 0U);
  EXPECT_EQ(allocator.stats().peak_allocated_bytes, 1536U);
  allocator.reset_peaks();
  EXPECT_EQ(allocator.stats().peak_allocated_bytes, 0U);
}

TEST_P(Allocating, HandlesOfOneStreamShareItsCache) {
  Allocator allocator{device()};
  EXPECT_FALSE(allocator.try_allocate(1, default_stream(device()), Growth::forbidden));
  const auto* const first = allocator.allocate(1, default_stream(device())).data();
  EXPECT_EQ(allocator.try_allocate(1, default_stream(device()), Growth::forbidden).value().data(),
            first);
}

TEST_P(Allocating, TheLimitShrinksASegmentAndNoSizeOverflows) {
  Allocator allocator{device()};
  const Stream stream{device()};
  allocator.set_limit(5000);
  const auto held = allocator.allocate(4096, stream);
  EXPECT_EQ(allocator.stats().reserved_bytes, 4608U);
  EXPECT_TRUE(fails(Cause::out_of_memory, "raise the limit of 5000 bytes",
                    [&] { allocator.allocate(SIZE_MAX, stream); }));
  allocator.set_limit(std::nullopt);
  EXPECT_NE(allocator.allocate(4096, stream).data(), nullptr);
}

TEST(Allocator, AllocatesOnOneDeviceAndTracksStreamsOfAnother) {
  Allocator allocator{Device{"host:0"}};
  const Stream near{Device{"host:0"}};
  const Stream far{Device{"host:1"}};
  EXPECT_TRUE(fails(Cause::wrong_device, "host:1", [&] { allocator.allocate(1, far); }));
  auto allocation = allocator.allocate(1, near);
  EXPECT_TRUE(fails(Cause::wrong_device, "immediate",
                    [&] { allocation.record_stream(Stream{Device{"immediate"}}); }));
  Gate gate{far};
  allocation.record_stream(far);
  allocation.free();
  EXPECT_EQ(allocation.data(), nullptr);
  allocator.allocate(1, near);
  EXPECT_EQ(allocator.stats().pending_bytes, 512U);
  gate.open();
  allocator.empty_cache();
  EXPECT_EQ(allocator.stats().reserved_bytes, 0U);
}

TEST(Allocator, AClosureMayOwnAnAllocation) {
  const Stream stream{Device{"host"}};
  Allocator allocator{stream.device()};
  stream.enqueue([owned = allocator.allocate(1, stream)] { *owned.data() = std::byte{1}; });
  stream.synchronize();
  EXPECT_EQ(allocator.stats().allocated_bytes, 0U);
}

TEST(AllocatorDeathTest, TheProcessExitsWithAStaticAllocationAndPendingFrees) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave = [] {
    static std::optional<Allocation> outlasts_main;
    const Stream owner{Device{"host"}};
    const Stream user{Device{"host"}};
    outlasts_main = allocate(1, owner);
    outlasts_main->record_stream(user);
    const Gate gate{user};
    allocate(1, owner).record_stream(user);
    std::exit(7);
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(7), "");
}

// The host back end, extended with features of CUDA: graph capture, per-thread and reused handles,
// and limited memory. It also counts event queries.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the adapter calls the derived ones
struct CudaLike : host::Hooks {
  struct Stream : host::Stream {
    using host::Stream::Stream;
    static Stream default_stream(int device) { return Stream{device}; }
    bool capturing() const { return id() == captured; }
    bool is_per_thread() const { return id() == per_thread; }
    void* native_handle() const { return same_handle ? &captured : host::Stream::native_handle(); }
  };
  struct Event : host::Event {
    using host::Event::Event;
    void record(const Stream& stream) {
      EXPECT_FALSE(stream.capturing());
      if (before_record) before_record();
      host::Event::record(stream);
    }
    bool query() const {
      EXPECT_EQ(capture_mode, relaxed);
      ++queries;
      return host::Event::query();
    }
  };
  static void* allocate(int index, std::size_t bytes, Memory memory) {
    if (bytes > 100 * mib) throw Error{Cause::native, "too much", 2};
    return host::Hooks::allocate(index, bytes, memory);
  }

  static int relax_capture_mode() { return std::exchange(capture_mode, relaxed); }
  static void restore_capture_mode(int mode) noexcept { capture_mode = mode; }

  static constexpr int relaxed = 1;
  static inline thread_local int capture_mode = 0;
  static inline std::uint64_t per_thread = 0;
  static inline std::uint64_t captured = 0;
  static inline bool same_handle = false;
  static inline int queries = 0;
  static inline std::function<void()> before_record;
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

class OnCudaLikeDevice : public testing::Test {
 protected:
  OnCudaLikeDevice() {
    CudaLike::captured = 0;
    CudaLike::same_handle = false;
    CudaLike::queries = 0;
    CudaLike::before_record = nullptr;
  }

  const Device device{backend_of<CudaLike>(), 0};
  Allocator allocator{device};
  const Stream a{device};
  const Stream b{device};
};

TEST_F(OnCudaLikeDevice, ANewStreamWithAnOldHandleGetsNoneOfItsBlocks) {
  CudaLike::same_handle = true;
  const auto* const first = allocator.allocate(1, Stream{device}).data();
  EXPECT_NE(allocator.allocate(1, Stream{device}).data(), first);
}

TEST_F(OnCudaLikeDevice, AnAllocationQueriesOneEventHoweverManyArePending) {
  const Gate gate{b, std::chrono::minutes{1}};
  for (int i = 0; i < 10'000; ++i) allocator.allocate(1, a).record_stream(b);
  CudaLike::queries = 0;
  allocator.allocate(1, a);
  EXPECT_EQ(CudaLike::queries, 1);
  EXPECT_EQ(CudaLike::capture_mode, 0);
  EXPECT_EQ(allocator.stats().pending_bytes, 10'000U * 512);
}

TEST_F(OnCudaLikeDevice, ACaptureDefersEventsAndPollingAndRejectsNewSegments) {
  allocator.allocate(1, b);
  allocator.allocate(1, a).record_stream(b);
  CudaLike::captured = b.id();
  auto during = allocator.allocate(1, b);
  EXPECT_EQ(CudaLike::queries, 0);
  EXPECT_TRUE(fails(Cause::misuse, "being captured", [&] { allocator.allocate(5 * mib, b); }));
  allocator.allocate(1, a).record_stream(b);
  allocator.allocate(1, a);
  EXPECT_EQ(allocator.stats().pending_bytes, 512U);
  CudaLike::captured = 0;
  allocator.allocate(1, a);
  EXPECT_EQ(allocator.stats().pending_bytes, 0U);
}

TEST_F(OnCudaLikeDevice, APerThreadStreamIsRejected) {
  CudaLike::per_thread = b.id();
  EXPECT_TRUE(fails(Cause::misuse, "in each thread", [&] { allocator.allocate(1, b); }));
  EXPECT_TRUE(
      fails(Cause::misuse, "in each thread", [&] { allocator.allocate(1, a).record_stream(b); }));
}

TEST_F(OnCudaLikeDevice, ABlockedRecordDoesNotBlockOtherThreads) {
  std::future<void> other;
  CudaLike::before_record = [&] {
    other = std::async(std::launch::async, [&] { allocator.allocate(1, a); });
    EXPECT_EQ(other.wait_for(std::chrono::seconds{20}), std::future_status::ready);
  };
  allocator.allocate(1, a).record_stream(b);
  ASSERT_TRUE(other.valid());
  other.get();
}

TEST_F(OnCudaLikeDevice, AFailedRecordLosesNoBlockAndStopsNoAllocation) {
  const Stream c{device};
  auto block = allocator.allocate(1, a);
  block.record_stream(b);
  block.record_stream(c);
  CudaLike::before_record = [] { throw Error{Cause::native, "refused"}; };
  EXPECT_TRUE(fails(Cause::native, "refused", [&] { block.free(); }));
  allocator.allocate(1, a);
  EXPECT_EQ(allocator.stats().pending_bytes, 512U);
  CudaLike::before_record = nullptr;
  allocator.allocate(1, a);
  EXPECT_EQ(allocator.stats().pending_bytes, 0U);
}

TEST_F(OnCudaLikeDevice, AFailedDeviceAllocationIsRetriedOnceAndKeepsItsCode) {
  allocator.allocate(1, a);
  try {
    allocator.allocate(200 * mib, a);
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.cause(), Cause::out_of_memory);
    EXPECT_EQ(error.native_code(), 2);
  }
  const auto stats = allocator.stats();
  EXPECT_EQ(stats.reserved_bytes, 0U);
  EXPECT_EQ(stats.retries, 1U);
  EXPECT_EQ(stats.out_of_memory_errors, 1U);
}

}  // namespace
}  // namespace streamgauge
