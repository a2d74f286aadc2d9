// A unidirectional, single-precision LSTM with a zero initial state, and a CPU reference for its
// forward pass.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace streamgauge::lstm {

// Inputs are laid out as [step][sequence][input], and outputs as [step][sequence][hidden].
struct Shape {
  int steps;
  int batch;
  int inputs;
  int hidden;
  int layers;

  std::size_t input_count() const noexcept { return std::size_t{1} * steps * batch * inputs; }
  std::size_t output_count() const noexcept { return std::size_t{1} * steps * batch * hidden; }
};

// The offsets of one linear map within the model's weights. The matrix has one row per hidden unit,
// and is followed by the bias.
struct Linear {
  std::size_t matrix;
  std::size_t bias;
  std::size_t columns;
};

// The first four maps apply to the layer's input, and the last four to its hidden state. Each group
// is ordered input gate, forget gate, new cell value, output gate, as in cuDNN and PyTorch.
constexpr int linears_per_layer = 8;

Linear linear(const Shape& shape, int layer, int id);
std::size_t weight_count(const Shape& shape);

// Returns pseudo-random values between -bound and bound, which are the same on every machine.
std::vector<float> arbitrary(std::size_t count, float bound);
std::vector<float> arbitrary_weights(const Shape& shape);

std::size_t scratch_count(const Shape& shape);
void forward(const Shape& shape, std::span<const float> weights, const float* x, float* y,
             float* scratch);

}  // namespace streamgauge::lstm
