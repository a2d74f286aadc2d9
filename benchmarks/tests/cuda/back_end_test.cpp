// Uses the stand-in to test which calls the CUDA back end makes and how it reports failures.
#include <streamgauge/cuda/driver.h>
#include <streamgauge/cuda/hooks.h>

#include <chrono>
#include <functional>
#include <map>
#include <memory>

#include "on_device.h"
#include "stand_in/stand_in.h"

namespace streamgauge {
namespace {

using namespace std::chrono_literals;

Device gpu() { return Device{"cuda:1"}; }  // This is not the current device.

TEST(StandIn, QueryRecordAndWaitAreOneCallEach) {
  const Stream stream{gpu()};
  const Event event{gpu()};
  const auto calls = [](const std::function<void()>& operation) {
    const long before = stand_in::call_count();
    operation();
    return stand_in::call_count() - before;
  };
  for (int twice = 0; twice < 2; ++twice) {  // The second round must not skip any call.
    EXPECT_EQ(calls([&] { event.record(stream); }), 1);
    EXPECT_EQ(calls([&] { event.synchronize(); }), 1);
    EXPECT_EQ(calls([&] { event.query(); }), 1);
    EXPECT_EQ(calls([&] { stream.wait(event); }), 1);
    EXPECT_EQ(calls([&] { stream.query(); }), 1);
  }
}

TEST(StandIn, WaitOnAStreamReusesOneEventForEachDevice) {
  const Stream here{Device{"cuda:0"}};
  const Stream there{gpu()};
  cuda::clear_event_pools();
  std::map<std::string, int> calls;
  const stand_in::Watch watch{[&](std::string_view call) { ++calls[std::string{call}]; }};
  for (int i = 0; i < 3; ++i) {
    here.wait(there);
    there.wait(here);
  }
  EXPECT_EQ(calls["cudaEventCreateWithFlags"], 2);
  EXPECT_EQ(calls["cudaEventRecord"], 6);
  EXPECT_EQ(calls["cudaEventDestroy"], 0);
  cuda::clear_event_pools();
  EXPECT_EQ(calls["cudaEventDestroy"], 2);
}

void use_everything() {
  const Buffer on_device{gpu(), 8};
  const Buffer on_host{gpu(), 8, Memory::host};
  const Stream a{gpu()};
  const Stream b{gpu()};
  const Event event{gpu(), Timing::on};
  {
    const Gate gate{a};
    a.enqueue([] {});
    b.wait(a);
  }
  a.launch(probe::Fill{on_device.data(), 0, 8});
  a.launch(probe::Copy{on_host.data(), on_device.data(), 8});
  event.record(a);
  event.query();
  a.query();
  event.synchronize();
  elapsed(event, event);
  a.priority();
  a.id();
  b.synchronize();
  gpu().info();
  gpu().priority_range();
  synchronize(gpu());
}

TEST(StandIn, OnlyTheFirstGateAsksForAnAttribute) {
  const Stream stream{gpu()};
  Gate{stream}.open();
  const stand_in::Watch watch{
      [](std::string_view call) { EXPECT_NE(call, "cudaDeviceGetAttribute"); }};
  Gate{stream}.open();
  stream.synchronize();
}

TEST(StandIn, IdOfABorrowedStreamIsRefusedWithoutInvalidatingItsCapture) {
  const Stream owner{gpu()};
  auto* const handle = static_cast<cudaStream_t>(owner.native_handle());
  const auto borrowed = cuda::Stream::borrow(gpu().index(), handle);
  ASSERT_EQ(cudaStreamBeginCapture(handle, cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_TRUE(fails(Cause::misuse, "before the capture", [&] { borrowed.id(); }));
  const auto id = owner.id();
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(handle, &graph), cudaSuccess);
  EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
  EXPECT_EQ(borrowed.id(), id);
}

TEST(StandIn, FailureOfAnyCallIsNamedAndLeavesNothingBehind) {
  use_everything();
  for (const char* call : {"cudaGetDeviceCount",
                           "cudaGetDevice",
                           "cudaSetDevice",
                           "cudaThreadExchangeStreamCaptureMode",
                           "cudaMalloc",
                           "cudaHostAlloc",
                           "cudaStreamCreateWithPriority",
                           "cudaEventCreateWithFlags",
                           "cudaLaunchKernel",
                           "cudaStreamIsCapturing",
                           "cudaLaunchHostFunc",
                           "cudaEventRecord",
                           "cudaStreamWaitEvent",
                           "cudaMemsetAsync",
                           "cudaMemcpyAsync",
                           "cudaEventQuery",
                           "cudaStreamQuery",
                           "cudaEventSynchronize",
                           "cudaEventElapsedTime",
                           "cudaStreamGetPriority",
                           "cudaStreamGetId",
                           "cudaStreamSynchronize",
                           "cudaGetDeviceProperties",
                           "cudaDeviceGetPCIBusId",
                           "cuDeviceGet",
                           "cuDevicePrimaryCtxGetState",
                           "cudaDeviceGetStreamPriorityRange",
                           "cudaDeviceSynchronize"}) {
    SCOPED_TRACE(call);
    stand_in::fail(call, cudaErrorUnknown);
    EXPECT_TRUE(fails(Cause::native, std::string{call} + " failed", use_everything));
    EXPECT_EQ(cudaPeekAtLastError(), cudaSuccess);
    EXPECT_EQ(cuda::Hooks::current_index(), 0);
    EXPECT_EQ(stand_in::live_handles(), 0);
    synchronize(gpu());
  }
}

TEST(StandIn, BufferIsFreedOnItsOwnDevice) {
  const Stream stream{gpu()};
  {
    const Buffer buffer{gpu(), 8};
    stream.launch(probe::Spin{20'000'000});
  }
  EXPECT_TRUE(stream.query()) << "the stand-in's cudaFree drains the current device";
}

TEST(StandIn, MissingDriverOrGpuIsUnavailable) {
  const auto with = [](cudaError_t code, std::string_view words) {
    stand_in::fail("cudaGetDeviceCount", code);
    return fails(Cause::unavailable, words, gpu);
  };
  EXPECT_TRUE(with(cudaErrorStubLibrary, "no CUDA driver found (error 34)"));
  EXPECT_TRUE(with(cudaErrorInsufficientDriver, "this build needs CUDA"));
  EXPECT_TRUE(with(cudaErrorNoDevice, "sees no GPU (error 100)"));
  EXPECT_TRUE(with(cudaErrorSystemNotReady, "fabric manager"));
  EXPECT_TRUE(with(cudaErrorSystemDriverMismatch, "without a reboot (error 803)"));
  EXPECT_TRUE(with(cudaErrorCompatNotSupportedOnDevice, "cuda-compat"));
}

TEST(StandIn, UnusableGpuComesWithAdvice) {
  stand_in::fail("cudaSetDevice", cudaErrorDevicesUnavailable);
  EXPECT_TRUE(fails(Cause::native, "exclusive mode", [] { Stream{gpu()}; }));
  stand_in::fail("cudaLaunchKernel", cudaErrorNoKernelImageForDevice);
  EXPECT_TRUE(fails(Cause::native, "ARCHITECTURES=native", [] { Stream{gpu()}.launch(); }));
}

TEST(StandIn, MissingDriverFunctionIsNamed) {
  EXPECT_TRUE(
      fails(Cause::unsupported, "lacks cuNothing", [] { cuda::find_in_driver("cuNothing"); }));
}

TEST(StandIn, DeviceFailureIsNotBlamedOnTheEvents) {
  const Event untimed{gpu()};
  stand_in::fail("cudaEventElapsedTime", cudaErrorLaunchFailure);
  EXPECT_TRUE(fails(Cause::native, "error 719", [&] { elapsed(untimed, untimed); }));
}

TEST(StandIn, RefusedHostFunctionIsDestroyed) {
  const auto owned = std::make_shared<int>();
  stand_in::fail("cudaLaunchHostFunc", cudaErrorUnknown);
  EXPECT_THROW(Stream{gpu()}.enqueue([owned] {}), Error);
  EXPECT_EQ(owned.use_count(), 1);
}

TEST(StandIn, FullLaunchQueueInvalidatesAGateAndDoesNotHang) {
  const Stream stream{gpu()};
  Gate first{stream};  // This delays the short deadline until the next gate is launched.
  Gate gate{stream, 20ms};
  first.open();
  for (int i = 0; i < stand_in::queue_depth; ++i) stream.launch();
  EXPECT_TRUE(fails(Cause::gate_timeout, "blocked behind the gate", [&] { gate.open(); }));
  stream.synchronize();
}

}  // namespace
}  // namespace streamgauge
