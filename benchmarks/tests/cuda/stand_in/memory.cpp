// Allocations, fills and copies. Where the header says that a call may block, it does.
#include <array>
#include <cstdint>
#include <cstring>
#include <new>

#include "model.h"

using stand_in::api;
using stand_in::Call;
using stand_in::Place;

namespace {

constexpr std::align_val_t alignment{256};

void allocate(Call& call, void** pointer, std::size_t bytes, Place place) {
  if (place != Place::pool) call.refuse_if_unsafe();
  Call::require(bytes <= std::size_t{1} << 32U, cudaErrorMemoryAllocation);
  call.has_context(Call::current_device()) = true;
  *pointer = bytes == 0 ? nullptr : ::operator new(bytes, alignment);
  if (bytes != 0) call.allocations()[static_cast<std::byte*>(*pointer)] = {bytes, place};
}

// Makes the pointer invalid for new work, and returns the kind of memory that it pointed to.
Place retire(Call& call, void* pointer, bool pinned) {
  const auto found = call.allocations().find(static_cast<std::byte*>(pointer));
  Call::require(found != call.allocations().end(), cudaErrorInvalidValue);
  const Place place = found->second.place;
  Call::require((place == Place::pinned) == pinned, cudaErrorInvalidValue);
  call.allocations().erase(found);
  return place;
}

void release(Call& call, void* pointer, bool pinned) {
  if (pointer == nullptr) return;
  call.refuse_if_unsafe();
  if (retire(call, pointer, pinned) != Place::pool) call.drain_device();
  ::operator delete(pointer, alignment);
}

// Memory that a graph owns is not simulated.
stand_in::Stream& uncaptured(Call& call, cudaStream_t stream) {
  Call::require(!call.stream(stream).captured.capture, cudaErrorNotSupported);
  return call.stream(stream);
}

bool is_on_device(Call& call, const void* pointer, std::size_t bytes) {
  const auto* const allocation = call.find(pointer, bytes);
  return allocation != nullptr && allocation->place != Place::pinned;
}

stand_in::WorkPointer fill(Call& call, void* to, int value, std::size_t bytes,
                           cudaStream_t stream) {
  Call::require(call.find(to, bytes) != nullptr, cudaErrorInvalidValue);
  return call.submit(call.stream(stream), [=] { std::memset(to, value, bytes); });
}

void copy(Call& call, void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
          cudaStream_t stream, bool async) {
  Call::require(kind == cudaMemcpyDefault, cudaErrorNotSupported);
  const int on_device = int{is_on_device(call, to, bytes)} + int{is_on_device(call, from, bytes)};
  const bool pageable = call.find(to, bytes) == nullptr || call.find(from, bytes) == nullptr;
  const auto work = call.submit(call.stream(stream), [=] { std::memcpy(to, from, bytes); });
  if (pageable || on_device < (async ? 1 : 2)) call.wait_for({work});
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return api(__func__, [&](Call& call) { allocate(call, pointer, bytes, Place::device); });
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  return api(__func__, [&](Call& call) {
    const unsigned known = cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
    Call::require((flags & ~known) == 0, cudaErrorInvalidValue);
    allocate(call, pointer, bytes, Place::pinned);
  });
}

cudaError_t cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t stream) {
  return api(__func__, [&](Call& call) {
    uncaptured(call, stream);
    allocate(call, pointer, bytes, Place::pool);
  });
}

cudaError_t cudaFree(void* pointer) {
  return api(__func__, [&](Call& call) { release(call, pointer, /*pinned=*/false); });
}

cudaError_t cudaFreeHost(void* pointer) {
  return api(__func__, [&](Call& call) { release(call, pointer, /*pinned=*/true); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return api(__func__, [&](Call& call) {
    stand_in::Stream& target = uncaptured(call, stream);
    if (pointer == nullptr) return;
    retire(call, pointer, /*pinned=*/false);
    call.submit(target, [=] { ::operator delete(pointer, alignment); });
  });
}

// The pool keeps nothing, so its settings are only stored.
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return api(__func__, [&](Call&) {
    static std::array<std::uint64_t, stand_in::device_count> release_thresholds{};
    Call::require(device >= 0 && device < stand_in::device_count, cudaErrorInvalidDevice);
    *pool = reinterpret_cast<cudaMemPool_t>(&release_thresholds.at(device));
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return api(__func__, [&](Call&) {
    Call::require(attribute == cudaMemPoolAttrReleaseThreshold, cudaErrorNotSupported);
    std::memcpy(pool, value, sizeof(std::uint64_t));
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return api(__func__, [&](Call&) {
    const bool reserved = attribute == cudaMemPoolAttrReservedMemCurrent;
    Call::require(reserved || attribute == cudaMemPoolAttrReleaseThreshold, cudaErrorNotSupported);
    *static_cast<std::uint64_t*>(value) = reserved ? 0 : *reinterpret_cast<std::uint64_t*>(pool);
  });
}

cudaError_t cudaMemset(void* to, int value, std::size_t bytes) {
  return api(__func__, [&](Call& call) {
    const auto work = fill(call, to, value, bytes, cudaStreamLegacy);
    if (!is_on_device(call, to, bytes)) call.wait_for({work});
  });
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  return api(__func__, [&](Call& call) { fill(call, to, value, bytes, stream); });
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return api(__func__, [&](Call& call) {
    copy(call, to, from, bytes, kind, cudaStreamLegacy, /*async=*/false);
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return api(__func__,
             [&](Call& call) { copy(call, to, from, bytes, kind, stream, /*async=*/true); });
}
