// Calls into cuDNN. The library is loaded on first use, so that the programs can start without it.
#pragma once

#include <cudnn.h>
#include <streamgauge/error.h>

#include <array>
#include <memory>
#include <string>
#include <type_traits>

namespace streamgauge::lstm::cudnn {

// Returns the address of a cuDNN function. Throws Error (unavailable) if cuDNN 9 is not installed
// or lacks the function.
void* find(const char* name);

}  // namespace streamgauge::lstm::cudnn

// Evaluates to the named cuDNN function, which is looked up only once.
#define CUDNN_FUNCTION(name)                                                                 \
  [] {                                                                                       \
    static const auto found = reinterpret_cast<decltype(&(name))>(lstm::cudnn::find(#name)); \
    return found;                                                                            \
  }()
#define CUDNN_CALL(name, ...) lstm::cudnn::check(CUDNN_FUNCTION(name)(__VA_ARGS__), #name)
// Creates an Owned handle that uses cudnnCreateKIND and cudnnDestroyKIND.
#define CUDNN_MAKE(kind)                                                                   \
  lstm::cudnn::make(CUDNN_FUNCTION(cudnnCreate##kind), CUDNN_FUNCTION(cudnnDestroy##kind), \
                    "cudnnCreate" #kind)

namespace streamgauge::lstm::cudnn {

inline void check(cudnnStatus_t status, const char* call) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  std::array<char, 256> detail{};
  CUDNN_FUNCTION(cudnnGetLastErrorString)(detail.data(), detail.size());
  throw Error{Cause::native,
              std::string{call} + " failed with " + CUDNN_FUNCTION(cudnnGetErrorString)(status) +
                  (detail[0] != 0 ? ": " : "") + detail.data(),
              status};
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudnnStatus_t (*)(Handle)>;

template <class Handle>
Owned<Handle> make(cudnnStatus_t (*create)(Handle*), cudnnStatus_t (*destroy)(Handle),
                   const char* call) {
  Handle handle = nullptr;
  check(create(&handle), call);
  return {handle, destroy};
}

}  // namespace streamgauge::lstm::cudnn
