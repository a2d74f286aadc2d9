// Devices and errors.
#include <array>
#include <bit>
#include <cstdio>
#include <string_view>
#include <utility>

#include "model.h"

using stand_in::api;
using stand_in::Call;

namespace {

std::array<unsigned, stand_in::device_count> device_flags{};

void require_device(int device) {
  Call::require(device >= 0 && device < stand_in::device_count, cudaErrorInvalidDevice);
}

}  // namespace

cudaError_t cudaGetLastError() { return std::exchange(stand_in::last_error(), cudaSuccess); }

cudaError_t cudaPeekAtLastError() { return stand_in::last_error(); }

const char* cudaGetErrorName(cudaError_t error) {
  return error == cudaSuccess ? "cudaSuccess" : "cudaError";
}

const char* cudaGetErrorString(cudaError_t /*error*/) { return "the stand-in refused"; }

cudaError_t cudaDriverGetVersion(int* version) {
  return api(__func__, [&](Call&) { *version = CUDART_VERSION; });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return api(__func__, [&](Call&) { *version = CUDART_VERSION; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return api(__func__, [&](Call&) { *count = stand_in::device_count; });
}

cudaError_t cudaGetDevice(int* device) {
  return api(__func__, [&](Call&) { *device = Call::current_device(); });
}

cudaError_t cudaSetDevice(int device) {
  return api(__func__, [&](Call& call) {
    require_device(device);
    Call::current_device() = device;
    call.has_context(device) = true;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return api(__func__,
             [&](Call&) { *flags = device_flags.at(Call::current_device()) | cudaDeviceMapHost; });
}

// The flag is only stored, and a waiting thread always sleeps. cudaDeviceMapHost is rejected,
// because the documentation of cudaGetDeviceFlags warns that it may be.
cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return api(__func__, [&](Call&) {
    const unsigned known = cudaDeviceScheduleMask | cudaDeviceLmemResizeToMax;
    const bool one_policy = std::popcount(flags & cudaDeviceScheduleMask) <= 1;
    Call::require((flags & ~known) == 0 && one_policy, cudaErrorInvalidValue);
    device_flags.at(Call::current_device()) = flags;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return api("cudaGetDeviceProperties", [&](Call&) {  // a macro in CUDA 12
    require_device(device);
    *properties = {};
    std::string_view{"CUDA stand-in (no GPU; its times mean nothing)"}.copy(properties->name, 255);
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int length, int device) {
  return api(__func__, [&](Call&) {
    require_device(device);
    std::snprintf(id, length, "ffff:ff:1f.%d", device);
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return api(__func__, [&](Call&) {
    require_device(device);
    const std::map<int, int> values{
        {cudaDevAttrComputeMode, cudaComputeModeDefault},
        {cudaDevAttrKernelExecTimeout, stand_in::is_set("STAND_IN_DISPLAY", "1") ? 1 : 0},
        {cudaDevAttrL2CacheSize, 1 << 16},
        {cudaDevAttrMaxThreadsPerMultiProcessor, stand_in::resident_threads},
        {cudaDevAttrMemoryPoolsSupported, 1},
        {cudaDevAttrMultiProcessorCount, 1},
        {/*cudaDevAttrMpsEnabled*/ 133, stand_in::is_set("STAND_IN_MPS", "1") ? 1 : 0}};
    Call::require(values.contains(attribute), cudaErrorNotSupported);
    *value = values.at(attribute);
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api(__func__, [&](Call&) {
    *least = 0;
    *greatest = stand_in::greatest_priority;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return api(__func__, [](Call& call) {
    for (const auto& capture : call.captures()) {
      for (const auto* stream : capture->streams) {
        if (stream->device != Call::current_device()) continue;
        call.refuse_if_captured(stream->captured, cudaErrorStreamCaptureUnsupported);
      }
    }
    call.drain_device();
  });
}
