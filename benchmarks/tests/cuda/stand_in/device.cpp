// Devices, errors and memory.
#include <cstdio>
#include <cstring>
#include <new>
#include <string_view>
#include <utility>

#include "model.h"

using stand_in::api;
using stand_in::Call;

namespace {

constexpr std::align_val_t alignment{256};

void require_device(int device) {
  Call::require(device >= 0 && device < stand_in::device_count, cudaErrorInvalidDevice);
}

void allocate(Call& call, void** pointer, std::size_t bytes, bool on_host) {
  Call::require(bytes <= std::size_t{1} << 32U, cudaErrorMemoryAllocation);
  *pointer = ::operator new(bytes, alignment);
  call.allocations()[static_cast<std::byte*>(*pointer)] = {bytes, on_host};
}

void release(Call& call, void* pointer, bool on_host) {
  const auto* const allocation = call.find(pointer, 0);
  Call::require(allocation != nullptr && allocation->on_host == on_host, cudaErrorInvalidValue);
  call.drain_device();
  Call::require(call.allocations().erase(static_cast<std::byte*>(pointer)) == 1,
                cudaErrorInvalidValue);
  ::operator delete(pointer, alignment);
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
  return api(__func__, [&](Call&) {
    require_device(device);
    Call::current_device() = device;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return api(__func__, [&](Call&) { *flags = cudaDeviceMapHost; });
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
    Call::require(attribute == cudaDevAttrKernelExecTimeout, cudaErrorNotSupported);
    *value = 0;
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api(__func__, [&](Call&) {
    *least = 0;
    *greatest = stand_in::greatest_priority;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return api(__func__, [](Call& call) { call.drain_device(); });
}

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return api(__func__, [&](Call& call) { allocate(call, pointer, bytes, /*on_host=*/false); });
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  return api(__func__, [&](Call& call) {
    const unsigned known = cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
    Call::require((flags & ~known) == 0, cudaErrorInvalidValue);
    allocate(call, pointer, bytes, /*on_host=*/true);
  });
}

cudaError_t cudaFree(void* pointer) {
  return api(__func__, [&](Call& call) { release(call, pointer, /*on_host=*/false); });
}

cudaError_t cudaFreeHost(void* pointer) {
  return api(__func__, [&](Call& call) { release(call, pointer, /*on_host=*/true); });
}

cudaError_t cudaMemsetAsync(void* pointer, int value, std::size_t bytes, cudaStream_t stream) {
  return api(__func__, [&](Call& call) {
    Call::require(call.find(pointer, bytes) != nullptr, cudaErrorInvalidValue);
    call.submit(call.stream(stream), [=] { std::memset(pointer, value, bytes); });
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return api(__func__, [&](Call& call) {
    Call::require(kind == cudaMemcpyDefault, cudaErrorNotSupported);
    const auto on_device = [&](const void* end) {
      const auto* const allocation = call.find(end, bytes);
      return allocation != nullptr && !allocation->on_host;
    };
    const bool pageable = call.find(to, bytes) == nullptr || call.find(from, bytes) == nullptr;
    const bool blocks = pageable || (!on_device(to) && !on_device(from));
    const auto copy = call.submit(call.stream(stream), [=] { std::memcpy(to, from, bytes); });
    if (blocks) call.wait_for({copy});
  });
}
