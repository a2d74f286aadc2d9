#include "lstm/cuda/descriptors.h"

#include <vector>

namespace streamgauge::lstm::cudnn {

Descriptors::Descriptors(const Shape& shape, cudnnHandle_t handle)
    : dropout{CUDNN_MAKE(DropoutDescriptor)},
      rnn{CUDNN_MAKE(RNNDescriptor)},
      x{CUDNN_MAKE(RNNDataDescriptor)},
      y{CUDNN_MAKE(RNNDataDescriptor)},
      state{CUDNN_MAKE(TensorDescriptor)} {
  const auto [steps, batch, inputs, hidden, layers] = shape;
  if (handle != nullptr) {
    CUDNN_CALL(cudnnSetDropoutDescriptor, dropout.get(), handle, /*dropout=*/0, /*states=*/nullptr,
               /*stateSizeInBytes=*/0, /*seed=*/0);
  }
  // CUDNN_FMA_MATH disables TF32, so that the outputs match the CPU reference. A projection size
  // that equals the hidden size disables the projection.
  CUDNN_CALL(cudnnSetRNNDescriptor_v8, rnn.get(), CUDNN_RNN_ALGO_STANDARD, CUDNN_LSTM,
             CUDNN_RNN_DOUBLE_BIAS, CUDNN_UNIDIRECTIONAL, CUDNN_LINEAR_INPUT, CUDNN_DATA_FLOAT,
             CUDNN_DATA_FLOAT, CUDNN_FMA_MATH, inputs, hidden, /*projSize=*/hidden, layers,
             dropout.get(), CUDNN_RNN_PADDED_IO_ENABLED);

  const std::vector<int> lengths(batch, steps);
  for (const auto& [data, width] : {std::pair{x.get(), inputs}, std::pair{y.get(), hidden}}) {
    CUDNN_CALL(cudnnSetRNNDataDescriptor, data, CUDNN_DATA_FLOAT,
               CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED, steps, batch, width, lengths.data(),
               /*paddingFill=*/nullptr);
  }

  const std::array sizes{layers, batch, hidden};
  const std::array strides{batch * hidden, hidden, 1};
  CUDNN_CALL(cudnnSetTensorNdDescriptor, state.get(), CUDNN_DATA_FLOAT, 3, sizes.data(),
             strides.data());
}

}  // namespace streamgauge::lstm::cudnn
