// These tests use the real cuDNN, which validates descriptors without needing a driver.
#include "lstm/cuda/descriptors.h"

#include "lstm/library.h"
#include "on_device.h"

namespace streamgauge::lstm::cudnn {
namespace {

class CudnnDescriptors : public testing::Test {
 protected:
  void SetUp() override {
    if (const auto reason = lacks_cudnn()) GTEST_SKIP() << *reason;
  }
};

TEST_F(CudnnDescriptors, AreAcceptedAndReadBack) {
  const Descriptors made{{.steps = 5, .batch = 3, .inputs = 7, .hidden = 8, .layers = 2}, nullptr};

  cudnnRNNMode_t cell{};
  std::array<int, 4> sizes{};  // inputs, hidden, projection, layers
  CUDNN_CALL(cudnnGetRNNDescriptor_v8, made.rnn.get(), nullptr, &cell, nullptr, nullptr, nullptr,
             nullptr, nullptr, nullptr, sizes.data(), &sizes[1], &sizes[2], &sizes[3], nullptr,
             nullptr);
  EXPECT_EQ(cell, CUDNN_LSTM);
  EXPECT_EQ(sizes, (std::array{7, 8, 8, 2}));

  cudnnDataType_t type{};
  std::array<int, 3> extents{};
  for (const auto& [data, width] : {std::pair{made.x.get(), 7}, std::pair{made.y.get(), 8}}) {
    cudnnRNNDataLayout_t layout{};
    std::array<int, 3> lengths{};
    float padding = 0;
    CUDNN_CALL(cudnnGetRNNDataDescriptor, data, &type, &layout, extents.data(), &extents[1],
               &extents[2], 3, lengths.data(), &padding);
    EXPECT_EQ(layout, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED);
    EXPECT_EQ(extents, (std::array{5, 3, width}));
    EXPECT_EQ(lengths, (std::array{5, 5, 5}));
  }

  int dimensions = 0;
  std::array<int, 3> strides{};
  CUDNN_CALL(cudnnGetTensorNdDescriptor, made.state.get(), 3, &type, &dimensions, extents.data(),
             strides.data());
  EXPECT_EQ(type, CUDNN_DATA_FLOAT);
  EXPECT_EQ(extents, (std::array{2, 3, 8}));
  EXPECT_EQ(strides, (std::array{24, 8, 1}));
}

TEST_F(CudnnDescriptors, InvalidShapeGivesAnErrorThatNamesTheCall) {
  const auto make = [](Shape shape) { return [=] { const Descriptors made{shape, nullptr}; }; };
  EXPECT_TRUE(fails(Cause::native, "cudnnSetRNNDescriptor_v8 failed with CUDNN_STATUS_BAD_PARAM",
                    make({.steps = 5, .batch = 3, .inputs = 7, .hidden = 0, .layers = 2})));
  EXPECT_TRUE(fails(Cause::native, "cudnnSetRNNDataDescriptor failed",
                    make({.steps = 0, .batch = 3, .inputs = 7, .hidden = 8, .layers = 2})));
}

TEST_F(CudnnDescriptors, LibraryExportsTheFunctionsThatNeedAGpu) {
  for (const char* name :
       {"cudnnCreate", "cudnnDestroy", "cudnnSetStream", "cudnnSetDropoutDescriptor",
        "cudnnGetRNNWeightSpaceSize", "cudnnGetRNNWeightParams", "cudnnGetRNNTempSpaceSizes"}) {
    EXPECT_NO_THROW(find(name));
  }
  EXPECT_TRUE(fails(Cause::unavailable, "has no cudnnNothing", [] { find("cudnnNothing"); }));
}

}  // namespace
}  // namespace streamgauge::lstm::cudnn
