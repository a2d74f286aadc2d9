// Checks which CUDA calls the memory cases and the allocator make.
#include <streamgauge/allocator.h>
#include <streamgauge/backend/adapter.h>
#include <streamgauge/cuda/hooks.h>

#include <chrono>
#include <thread>

#include "harness/case.h"
#include "harness/sampler.h"
#include "on_device.h"
#include "stand_in/stand_in.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;

constexpr auto delay = 200us;

Duration cost_when_slow(const std::string& name, std::string_view first, std::string_view second) {
  const stand_in::Watch watch{[&](std::string_view call) {
    if (call == first || call == second) std::this_thread::sleep_for(delay);
  }};
  Plan plan{1ms};
  return run_case(find_cases('^' + name + '$').at(0), Device{"cuda"}, plan).cost;
}

// This checks only lower bounds, which hold under any machine load.
TEST(StandInMemory, TheBaselinesTimeBothOfTheirCalls) {
  EXPECT_GE(cost_when_slow("memory/allocate_free/cuda_malloc", "cudaMalloc", "cudaFree"),
            2 * delay);
  EXPECT_GE(
      cost_when_slow("memory/allocate_free/cuda_malloc_async", "cudaMallocAsync", "cudaFreeAsync"),
      2 * delay);
}

TEST(StandInMemory, ACachedAllocationAndItsFreeCallNothing) {
  const Stream stream{Device{"cuda"}};
  Allocator allocator{stream.device()};
  allocator.allocate(1, stream);
  const auto calls = stand_in::call_count();
  allocator.allocate(1, stream);
  allocator.allocate(5000, stream);
  EXPECT_EQ(stand_in::call_count(), calls);
}

// Returns whether a capture in CUDA's strictest mode is still valid after these calls.
template <class Calls>
bool capture_survives(const Stream& stream, Calls calls) {
  auto* const handle = static_cast<cudaStream_t>(stream.native_handle());
  EXPECT_EQ(cudaStreamBeginCapture(handle, cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_NO_THROW(calls());
  cudaGraph_t graph = nullptr;
  return cudaStreamEndCapture(handle, &graph) == cudaSuccess &&
         cudaGraphDestroy(graph) == cudaSuccess;
}

TEST(StandInMemory, PollingDuringACaptureDoesNotInvalidateIt) {
  const Device device{"cuda"};
  const Stream owner{device};
  const Stream user{device};
  Allocator allocator{device};
  allocator.allocate(1, owner).record_stream(user);
  user.synchronize();
  EXPECT_TRUE(capture_survives(Stream{device}, [&] { allocator.allocate(1, owner); }));
  EXPECT_EQ(allocator.stats().pending_bytes, 0U);
}

TEST(StandInMemory, TheDefaultStreamsEventWaitsForTheEndOfABlockingStreamsCapture) {
  const Device device{"cuda"};
  Allocator allocator{device};
  auto block = allocator.allocate(1, Stream{device});
  block.record_stream(default_stream(device));
  EXPECT_TRUE(capture_survives(Stream{device, {.blocking = true}}, [&] { block.free(); }));
  allocator.empty_cache();
  EXPECT_EQ(allocator.stats().reserved_bytes, 0U);
}

TEST(StandInMemory, ThePerThreadStreamIsRefused) {
  const Stream stream = adopt<cuda::Hooks>(cuda::Stream::borrow(0, cudaStreamPerThread));
  Allocator allocator{stream.device()};
  EXPECT_TRUE(fails(Cause::misuse, "PerThread", [&] { allocator.allocate(1, stream); }));
  const auto block = allocator.allocate(1, default_stream(stream.device()));
  EXPECT_TRUE(fails(Cause::misuse, "PerThread", [&] { block.record_stream(stream); }));
}

}  // namespace
}  // namespace streamgauge::bench
