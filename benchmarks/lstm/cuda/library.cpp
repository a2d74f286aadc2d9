// The LSTM library for the cuda back end, which uses cuDNN.
#include "lstm/library.h"

#include <streamgauge/buffer.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "lstm/cuda/descriptors.h"

namespace streamgauge::lstm {
namespace {

// A handle belongs to the device that was current when it was created, and only one thread may use
// it at a time.
cudnnHandle_t handle_of(Device device) {
  thread_local std::map<int, cudnn::Owned<cudnnHandle_t>> handles;
  const auto found = handles.find(device.index());
  if (found != handles.end()) return found->second.get();
  return handles.emplace(device.index(), CUDNN_MAKE()).first->second.get();
}

cudnnHandle_t handle_on(const Stream& stream) {
  auto* const handle = handle_of(stream.device());
  CUDNN_CALL(cudnnSetStream, handle, static_cast<cudaStream_t>(stream.native_handle()));
  return handle;
}

class CudnnLibrary final : public Library {
 public:
  CudnnLibrary(Device device, const Shape& shape)
      : device_{device},
        descriptors_{shape, handle_on(current_stream(device))},
        lengths_{device, shape.batch * sizeof(std::int32_t)},
        weights_{device, weight_bytes()} {
    std::size_t reserve_bytes = 0;  // Only training needs reserve space.
    CUDNN_CALL(cudnnGetRNNTempSpaceSizes, handle_of(device_), descriptors_.rnn.get(),
               CUDNN_FWD_MODE_INFERENCE, descriptors_.x.get(), &workspace_bytes_, &reserve_bytes);
    upload_lengths(shape);
    upload_weights(shape);
  }

  void set_stream(const Stream& stream) override { handle_on(stream); }
  std::size_t workspace_bytes() const override { return workspace_bytes_; }

  // cuDNN treats a null initial state as zero, and does not store a null final state.
  void forward(const std::byte* x, std::byte* y, std::byte* workspace) override {
    const auto& d = descriptors_;
    CUDNN_CALL(cudnnRNNForward, handle_of(device_), d.rnn.get(), CUDNN_FWD_MODE_INFERENCE,
               reinterpret_cast<const std::int32_t*>(lengths_.data()), d.x.get(), x, d.y.get(), y,
               d.state.get(), /*hx=*/nullptr, /*hy=*/nullptr, d.state.get(), /*cx=*/nullptr,
               /*cy=*/nullptr, weights_.size(), weights_.data(), workspace_bytes_, workspace,
               /*reserveSpaceSize=*/0, /*reserveSpace=*/nullptr);
  }

 private:
  std::size_t weight_bytes() const {
    std::size_t bytes = 0;
    CUDNN_CALL(cudnnGetRNNWeightSpaceSize, handle_of(device_), descriptors_.rnn.get(), &bytes);
    return bytes;
  }

  template <class Fill>
  void upload(const Buffer& target, Fill fill) const {
    const Buffer image{device_, target.size(), Memory::host};
    std::memset(image.data(), 0, image.size());
    fill(image.data());
    const Stream stream = current_stream(device_);
    stream.launch(probe::Copy{target.data(), image.data(), image.size()});
    stream.synchronize();
  }

  void upload_lengths(const Shape& shape) const {
    upload(lengths_, [&](std::byte* image) {
      std::fill_n(reinterpret_cast<std::int32_t*>(image), shape.batch, shape.steps);
    });
  }

  // The layout of the weights is opaque, so this asks cuDNN for the address of each matrix and
  // bias.
  void upload_weights(const Shape& shape) const {
    const auto values = arbitrary_weights(shape);
    const auto matrix_shape = CUDNN_MAKE(TensorDescriptor);
    const auto bias_shape = CUDNN_MAKE(TensorDescriptor);
    upload(weights_, [&](std::byte* image) {
      const auto place = [&](void* address, std::size_t first, std::size_t count) {
        const std::size_t offset = static_cast<std::byte*>(address) - weights_.data();
        if (offset > weights_.size() || count * sizeof(float) > weights_.size() - offset) {
          throw Error{Cause::native, "cuDNN returned an address outside the LSTM's weight space"};
        }
        std::memcpy(image + offset, &values[first], count * sizeof(float));
      };
      for (int layer = 0; layer < shape.layers; ++layer) {
        for (int id = 0; id < linears_per_layer; ++id) {
          void* matrix = nullptr;
          void* bias = nullptr;
          CUDNN_CALL(cudnnGetRNNWeightParams, handle_of(device_), descriptors_.rnn.get(), layer,
                     weights_.size(), weights_.data(), id, matrix_shape.get(), &matrix,
                     bias_shape.get(), &bias);
          const Linear ours = linear(shape, layer, id);
          place(matrix, ours.matrix, ours.columns * shape.hidden);
          place(bias, ours.bias, shape.hidden);
        }
      }
    });
  }

  Device device_;
  cudnn::Descriptors descriptors_;
  Buffer lengths_;
  Buffer weights_;
  std::size_t workspace_bytes_ = 0;
};

}  // namespace

std::optional<std::string> lacks_cudnn() {
  try {
    cudnn::find("cudnnRNNForward");
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

std::unique_ptr<Library> make_cudnn_library(Device device, const Shape& shape) {
  return std::make_unique<CudnnLibrary>(device, shape);
}

}  // namespace streamgauge::lstm
