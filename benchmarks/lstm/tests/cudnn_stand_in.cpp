#include "lstm/tests/cudnn_stand_in.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <string_view>
#include <thread>

#include "lstm/cuda/calls.h"
#include "lstm/model.h"

namespace lstm = streamgauge::lstm;

namespace {

int current_device() {
  int device = 0;
  cudaGetDevice(&device);
  return device;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage): cuDNN's opaque types
struct cudnnContext {
  int device = current_device();
  std::thread::id thread = std::this_thread::get_id();
  cudaStream_t stream = nullptr;
};
struct cudnnRNNStruct {
  lstm::Shape shape;  // The fields `steps` and `batch` are unused.
};
struct cudnnRNNDataStruct {
  int steps;
  int batch;
  int width;
};
struct cudnnDropoutStruct {};
struct cudnnTensorStruct {};
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

namespace stand_in::cudnn {
namespace {

constexpr auto success = CUDNN_STATUS_SUCCESS;

cudnnStatus_t status(bool valid) { return valid ? success : CUDNN_STATUS_BAD_PARAM; }

bool is_ours(cudnnHandle_t handle) {
  return handle->device == current_device() && handle->thread == std::this_thread::get_id();
}

// This layout deliberately differs from the model's. The maps are in reverse order, and each bias
// comes before its matrix.
struct Placement {
  std::size_t bias;
  std::size_t matrix;
};
Placement placement(const lstm::Shape& shape, const lstm::Linear& linear) {
  const std::size_t bias = lstm::weight_count(shape) - linear.bias - shape.hidden;
  return {bias, bias + shape.hidden};
}

std::vector<float> in_model_order(const lstm::Shape& shape, const float* space) {
  std::vector<float> weights(lstm::weight_count(shape));
  for (int i = 0; i < shape.layers * lstm::linears_per_layer; ++i) {
    const auto ours = lstm::linear(shape, i / lstm::linears_per_layer, i % lstm::linears_per_layer);
    const auto [bias, matrix] = placement(shape, ours);
    std::copy_n(space + matrix, ours.bias - ours.matrix, &weights[ours.matrix]);
    std::copy_n(space + bias, shape.hidden, &weights[ours.bias]);
  }
  return weights;
}

constexpr auto create = []<class T>(T** object) {
  *object = new T{};
  return success;
};
constexpr auto destroy = [](auto* object) {
  delete object;
  return success;
};
constexpr auto accept = [](auto...) { return success; };

constexpr auto set_stream = [](auto handle, auto stream) {
  if (time_to_set_stream.count() > 0) std::this_thread::sleep_for(time_to_set_stream);
  if (streams_set != nullptr) streams_set->push_back(stream);
  handle->stream = stream;
  return status(is_ours(handle));
};

constexpr auto set_rnn = [](auto rnn, auto, auto, auto, auto, auto, auto, auto, auto, int inputs,
                            int hidden, int, int layers, auto...) {
  rnn->shape = {0, 0, inputs, hidden, layers};
  return success;
};

constexpr auto set_data = [](auto data, auto, auto, int steps, int batch, int width, auto...) {
  *data = {steps, batch, width};
  return success;
};

constexpr auto weight_size = [](auto handle, auto rnn, auto bytes) {
  *bytes = lstm::weight_count(rnn->shape) * sizeof(float);
  return status(is_ours(handle));
};

constexpr auto temporary_sizes = [](auto handle, auto rnn, auto, auto, auto work, auto reserve) {
  *work = lstm::scratch_count(rnn->shape) * sizeof(float);
  *reserve = 0;
  return status(is_ours(handle));
};

constexpr auto weight_params = [](auto handle, auto rnn, int layer, auto, const void* space, int id,
                                  auto, void** matrix, auto, void** bias) {
  const auto where = placement(rnn->shape, lstm::linear(rnn->shape, layer, id));
  auto* const base = static_cast<float*>(const_cast<void*>(space));
  *matrix = base + where.matrix;
  *bias = base + where.bias;
  return status(is_ours(handle));
};

constexpr auto forward = [](auto handle, auto rnn, auto, const std::int32_t* lengths, auto x_data,
                            const void* x, auto y_data, void* y, auto, auto, auto, auto, auto, auto,
                            auto, const void* weights, std::size_t work_bytes, void* work,
                            auto...) {
  lstm::Shape shape = rnn->shape;
  shape.steps = lengths[x_data->batch - 1];
  shape.batch = x_data->batch;
  if (!is_ours(handle) || shape.steps != x_data->steps || x_data->width != shape.inputs ||
      y_data->width != shape.hidden || work_bytes < lstm::scratch_count(shape) * sizeof(float)) {
    return status(false);
  }
  // A shape that is sized for a GPU would be too slow here, and the cases check only the first two
  // steps.
  if (shape.hidden > 64) shape.steps = 2;
  if (streams_run != nullptr) streams_run->push_back(handle->stream);
  using Kernel = std::function<void()>;
  auto* const kernel = new Kernel{[=, time = time_to_run] {
    std::this_thread::sleep_for(time);
    lstm::forward(shape, in_model_order(shape, static_cast<const float*>(weights)),
                  static_cast<const float*>(x), static_cast<float*>(y), static_cast<float*>(work));
  }};
  const auto run = [](void* data) { (*std::unique_ptr<Kernel>{static_cast<Kernel*>(data)})(); };
  return status(cudaLaunchHostFunc(handle->stream, run, kernel) == cudaSuccess);
};

}  // namespace
}  // namespace stand_in::cudnn

// Each lambda is converted to the signature that the real header declares.
#define ENTRY(name, lambda) {#name, reinterpret_cast<void*>(static_cast<decltype(&(name))>(lambda))}
#define LIFETIME(kind) ENTRY(cudnnCreate##kind, create), ENTRY(cudnnDestroy##kind, destroy)

void* streamgauge::lstm::cudnn::find(const char* name) {
  using namespace stand_in::cudnn;
  static const std::map<std::string_view, void*> functions{
      LIFETIME(),
      LIFETIME(DropoutDescriptor),
      LIFETIME(RNNDescriptor),
      LIFETIME(RNNDataDescriptor),
      LIFETIME(TensorDescriptor),
      ENTRY(cudnnGetErrorString, [](auto) { return "CUDNN_STATUS_BAD_PARAM"; }),
      ENTRY(cudnnGetLastErrorString, [](auto...) {}),
      ENTRY(cudnnSetStream, set_stream),
      ENTRY(cudnnSetDropoutDescriptor, accept),
      ENTRY(cudnnSetTensorNdDescriptor, accept),
      ENTRY(cudnnSetRNNDescriptor_v8, set_rnn),
      ENTRY(cudnnSetRNNDataDescriptor, set_data),
      ENTRY(cudnnGetRNNWeightSpaceSize, weight_size),
      ENTRY(cudnnGetRNNTempSpaceSizes, temporary_sizes),
      ENTRY(cudnnGetRNNWeightParams, weight_params),
      ENTRY(cudnnRNNForward, stand_in::cudnn::forward)};
  return functions.at(name);
}
