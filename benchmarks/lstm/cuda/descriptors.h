#pragma once

#include "lstm/cuda/calls.h"
#include "lstm/model.h"

namespace streamgauge::lstm::cudnn {

// The cuDNN descriptors for a Shape. Only the dropout descriptor needs a handle, and therefore a
// driver. With a null handle it stays unset, and cuDNN still validates the others.
struct Descriptors {
  Descriptors(const Shape& shape, cudnnHandle_t handle);

  Owned<cudnnDropoutDescriptor_t> dropout;
  Owned<cudnnRNNDescriptor_t> rnn;
  Owned<cudnnRNNDataDescriptor_t> x;
  Owned<cudnnRNNDataDescriptor_t> y;
  Owned<cudnnTensorDescriptor_t> state;  // This describes both the hidden state and the cell state.
};

}  // namespace streamgauge::lstm::cudnn
