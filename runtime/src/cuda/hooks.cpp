#include <streamgauge/backend/adapter.h>
#include <streamgauge/backend/relaxed_capture.h>
#include <streamgauge/cuda/device_scope.h>
#include <streamgauge/cuda/hooks.h>
#include <streamgauge/error.h>

#include <atomic>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <vector>

#include "../core/backends.h"
#include "../core/closures.h"

namespace streamgauge::cuda {

int Hooks::relax_capture_mode() {
  auto mode = cudaStreamCaptureModeRelaxed;
  check(cudaThreadExchangeStreamCaptureMode(&mode), "cudaThreadExchangeStreamCaptureMode");
  return mode;
}

void Hooks::restore_capture_mode(int mode) noexcept {
  auto previous = static_cast<cudaStreamCaptureMode>(mode);
  forget(cudaThreadExchangeStreamCaptureMode(&previous));
}

Backend& backend() { return backend_of<Hooks>(); }

int Hooks::device_count() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
  if (count == 0) fail(cudaErrorNoDevice, "cudaGetDeviceCount");
  return count;
}

int Hooks::current_index() {
  int index = 0;
  check(cudaGetDevice(&index), "cudaGetDevice");
  return index;
}

void Hooks::set_current_index(int index) { check(cudaSetDevice(index), "cudaSetDevice"); }

PriorityRange Hooks::priority_range(int index) {
  const DeviceScope scope{index};
  PriorityRange range;
  check(cudaDeviceGetStreamPriorityRange(&range.least, &range.greatest),
        "cudaDeviceGetStreamPriorityRange");
  return range;
}

std::optional<std::string> Hooks::lacks(int index, Capability capability) {
  switch (capability) {
    case Capability::gates: {
      const char* const blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
      if (blocking == nullptr || std::string_view{blocking} != "1") return std::nullopt;
      return "CUDA_LAUNCH_BLOCKING=1 makes a gate block the thread that should open it; unset it";
    }
    case Capability::priorities: {
      const auto [least, greatest] = priority_range(index);
      if (greatest < least) return std::nullopt;
      return "this GPU has a single stream priority";
    }
    case Capability::overlap: return "CUDA does not promise that streams overlap";
    case Capability::settle: return "CUDA cannot tell a stalled stream from a slow one";
    default: break;
  }
  return std::nullopt;
}

// This attribute is slow to read, so it is cached instead of being read for every gate. Each GPU is
// asked on its first use, so that a faulty GPU does not make gates fail on the others.
bool Hooks::has_watchdog(int index) {
  // Never destroyed, because a gate may be created in the destructor of a static object.
  static auto* const answers = new std::vector<std::atomic<std::optional<bool>>>(device_count());
  auto& answer = (*answers)[index];
  if (const auto known = answer.load()) return *known;
  int value = 0;
  check(cudaDeviceGetAttribute(&value, cudaDevAttrKernelExecTimeout, index),
        "cudaDeviceGetAttribute");
  answer.store(value != 0);
  return value != 0;
}

std::optional<std::string> Hooks::gate_limit(int index) {
  if (!has_watchdog(index)) return std::nullopt;
  return "this GPU drives a display, whose watchdog limits every gate to 1 s; use a GPU without a "
         "display, or less work";
}

std::size_t Hooks::cache_bytes(int index) {
  int bytes = 0;
  check(cudaDeviceGetAttribute(&bytes, cudaDevAttrL2CacheSize, index), "cudaDeviceGetAttribute");
  return bytes;
}

void Hooks::synchronize(int index) {
  const DeviceScope scope{index};
  check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  closures::destroy_finished();
  TaskRunner::report(name, index);
}

void* Hooks::allocate(int index, std::size_t bytes, Memory memory) {
  const DeviceScope scope{index};
  const RelaxedCapture relaxed{backend()};
  void* pointer = nullptr;
  if (memory == Memory::device) {
    check(cudaMalloc(&pointer, bytes), "cudaMalloc");
  } else {
    // With unified addressing, which 64-bit Linux always has, kernels use the host's own pointer.
    check(cudaHostAlloc(&pointer, bytes, cudaHostAllocMapped | cudaHostAllocPortable),
          "cudaHostAlloc");
  }
  return pointer;
}

void Hooks::release(int index, void* pointer, Memory memory) noexcept {
  try {
    const DeviceScope scope{index};
    const RelaxedCapture relaxed{backend()};
    forget(memory == Memory::device ? cudaFree(pointer) : cudaFreeHost(pointer));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a lost device frees its memory
  }
}

}  // namespace streamgauge::cuda
