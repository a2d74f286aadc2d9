// The CUDA back end as another library in the process sees it.
#include <streamgauge/backend/adapter.h>
#include <streamgauge/cuda/hooks.h>

#include "on_device.h"

namespace streamgauge {
namespace {

using CudaTest = OnDevice;
ON_BACKENDS(CudaTest, "cuda");

unsigned flags_of(const Stream& stream) {
  unsigned flags = 0;
  EXPECT_EQ(cudaStreamGetFlags(concrete<cuda::Hooks>(stream).native_handle(), &flags), cudaSuccess);
  return flags;
}

TEST_P(CudaTest, StreamsAreNonBlockingUnlessAsked) {
  EXPECT_EQ(flags_of(Stream{device()}), cudaStreamNonBlocking);
  EXPECT_EQ(flags_of(Stream{device(), {.blocking = true}}), cudaStreamDefault);
  EXPECT_EQ(default_stream(device()).native_handle(), cudaStreamLegacy);
}

TEST_P(CudaTest, BorrowedStreamIsUsedAndNotDestroyed) {
  cudaStream_t foreign = nullptr;
  ASSERT_EQ(cudaStreamCreateWithPriority(&foreign, cudaStreamNonBlocking, 0), cudaSuccess);
  {
    const Gate gate{adopt<cuda::Hooks>(cuda::Stream::borrow(0, foreign))};
    EXPECT_EQ(cudaStreamQuery(foreign), cudaErrorNotReady);
  }
  EXPECT_EQ(cudaStreamSynchronize(foreign), cudaSuccess);
  EXPECT_EQ(cudaStreamDestroy(foreign), cudaSuccess);
  EXPECT_EQ(adopt<cuda::Hooks>(cuda::Stream::borrow(0, nullptr)), default_stream(device()));
}

TEST_P(CudaTest, ErrorCarriesTheCodeAndLeavesNoLastError) {
  try {
    const Buffer too_large{device(), std::size_t{1} << 50U};
    FAIL() << "nothing was thrown";
  } catch (const Error& error) {
    EXPECT_EQ(error.native_code(), cudaErrorMemoryAllocation);
    EXPECT_TRUE(std::string{error.what()}.starts_with("cudaMalloc failed"));
  }
  EXPECT_EQ(cudaPeekAtLastError(), cudaSuccess);
}

TEST_P(CudaTest, FollowsAndKeepsTheDeviceThatAnotherLibrarySet) {
  if (devices("cuda").size() < 2) GTEST_SKIP() << "needs two GPUs";
  const DeviceGuard guard{device()};
  ASSERT_EQ(cudaSetDevice(1), cudaSuccess);
  const Stream stream{device()};
  const Event event{device()};
  stream.launch();
  event.record(default_stream(device()));
  synchronize(device());
  EXPECT_EQ(current_device().name(), "cuda:1");
}

TEST_P(CudaTest, StreamLeavesAnotherStreamsClosuresAlone) {
  const Stream a{device()};
  const Stream b{device()};
  const auto owned = std::make_shared<int>();  // stands for a Buffer, which may block when freed
  a.enqueue([owned] {});
  b.wait(a);
  b.enqueue([] {});
  b.synchronize();
  EXPECT_EQ(owned.use_count(), 2);
  a.synchronize();
  EXPECT_EQ(owned.use_count(), 1);
}

TEST_P(CudaTest, DescribesTheCard) {
  const DeviceInfo info = device().info();
  ASSERT_EQ(info.facts.at(0).first, "gpu_uuid");
  EXPECT_EQ(info.facts[0].second.size(), 40U);
  EXPECT_FALSE(info.name.empty());
}

}  // namespace
}  // namespace streamgauge
