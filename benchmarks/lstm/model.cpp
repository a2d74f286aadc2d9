#include "lstm/model.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace streamgauge::lstm {
namespace {

constexpr int gates = 4;

float sigmoid(float value) { return 1 / (1 + std::exp(-value)); }

}  // namespace

Linear linear(const Shape& shape, int layer, int id) {
  const std::size_t rows = shape.hidden;
  const std::size_t before = (layer * linears_per_layer) + id;
  const std::size_t on_inputs = std::min<std::size_t>(before, gates);
  const std::size_t matrix =
      rows * (before + (on_inputs * shape.inputs) + ((before - on_inputs) * rows));
  const std::size_t columns = before < gates ? shape.inputs : rows;
  return {matrix, matrix + (rows * columns), columns};
}

std::size_t weight_count(const Shape& shape) { return linear(shape, shape.layers, 0).matrix; }

std::vector<float> arbitrary(std::size_t count, float bound) {
  std::vector<float> values(count);
  std::uint32_t state = 1;
  for (float& value : values) {
    state = (state * 1664525) + 1013904223;
    value = bound * ((static_cast<float>(state >> 16) / 32768) - 1);
  }
  return values;
}

std::vector<float> arbitrary_weights(const Shape& shape) {
  return arbitrary(weight_count(shape), 2 / std::sqrt(static_cast<float>(shape.hidden)));
}

// The scratch space holds the gate sums of one sequence, and each layer's hidden state and cell
// state.
std::size_t scratch_count(const Shape& shape) {
  return std::size_t{1} * shape.hidden * (gates + (2 * shape.layers));
}

void forward(const Shape& shape, std::span<const float> weights, const float* x, float* y,
             float* scratch) {
  const std::size_t units = shape.hidden;
  float* const sums = scratch;
  const auto advance = [&](int layer, const float* input) {
    float* const hidden = scratch + (units * (gates + (2 * layer)));
    float* const cell = hidden + units;
    std::fill_n(sums, gates * units, 0);
    for (int id = 0; id < linears_per_layer; ++id) {
      const auto [matrix, bias, columns] = linear(shape, layer, id);
      const float* const vector = id < gates ? input : hidden;
      for (std::size_t row = 0; row < units; ++row) {
        sums[((id % gates) * units) + row] += std::inner_product(
            vector, vector + columns, &weights[matrix + (row * columns)], weights[bias + row]);
      }
    }
    for (std::size_t unit = 0; unit < units; ++unit) {
      const auto sum = [&](int gate) { return sums[(gate * units) + unit]; };
      cell[unit] = (sigmoid(sum(1)) * cell[unit]) + (sigmoid(sum(0)) * std::tanh(sum(2)));
      hidden[unit] = sigmoid(sum(3)) * std::tanh(cell[unit]);
    }
    return hidden;
  };

  for (int sequence = 0; sequence < shape.batch; ++sequence) {
    std::fill_n(scratch, scratch_count(shape), 0);
    for (int step = 0; step < shape.steps; ++step) {
      const std::size_t position = (step * shape.batch) + sequence;
      const float* values = x + (position * shape.inputs);
      for (int layer = 0; layer < shape.layers; ++layer) values = advance(layer, values);
      std::copy_n(values, units, y + (position * units));
    }
  }
}

}  // namespace streamgauge::lstm
