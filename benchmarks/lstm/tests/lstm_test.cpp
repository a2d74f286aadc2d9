#include "lstm/lstm.h"

#include <thread>

#include "lstm/batch.h"
#include "on_device.h"

namespace streamgauge::lstm {
namespace {

using Hazards = std::vector<Hazard>;

TEST(CpuLstm, MatchesPyTorch) {
  // These come from torch.nn.LSTM(3, 2, num_layers=2) in PyTorch 2.13, with the same weights and
  // inputs.
  const std::vector expected{0.053725, 0.273795, 0.172959, 0.235345, 0.092428, 0.299900,
                             0.189568, 0.304866, 0.082275, 0.314268, 0.211113, 0.321629};
  const Shape shape{.steps = 3, .batch = 2, .inputs = 3, .hidden = 2, .layers = 2};
  std::vector<float> y(shape.output_count());
  std::vector<float> scratch(scratch_count(shape));
  forward(shape, arbitrary_weights(shape), arbitrary(shape.input_count(), 1).data(), y.data(),
          scratch.data());
  ASSERT_EQ(y.size(), expected.size());
  for (std::size_t i = 0; i < y.size(); ++i) EXPECT_NEAR(y[i], expected[i], 2e-6) << i;
}

class LstmLayer : public OnDevice {
 protected:
  static constexpr Shape shape{.steps = 5, .batch = 3, .inputs = 7, .hidden = 8, .layers = 2};
  static constexpr float tolerance = 1e-5;

  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped()) return;
    if (const auto reason = lacks_library(device())) GTEST_SKIP() << *reason;
  }

  // If the device supports `settle`, the audit is repeated many times with a shorter timeout.
  static void expect_findings(Fault fault, const Hazards& expected) {
    constexpr Shape small{.steps = 2, .batch = 1, .inputs = 3, .hidden = 4, .layers = 1};
    const Batch batch{device(), small};
    Lstm layer{device(), small, fault};
    const AuditSubject subject{[&] { layer.forward(batch.x, batch.y); },
                               [&](Inputs inputs) { batch.write(inputs); },
                               [&] { return batch.read(); }};
    const bool settles = !device().lacks(Capability::settle);
    AuditOptions options;
    if (settles) options.patience /= 10;
    for (int run = settles ? 200 : 1; run > 0; --run) {
      const AuditReport report = audit(device(), subject, options);
      Hazards found;
      for (const auto& finding : report.findings) found.push_back(finding.hazard);
      ASSERT_EQ(found, expected) << report.text();
      ASSERT_TRUE(report.doubts.empty()) << report.text();
    }
  }
};
ON_BACKENDS(LstmLayer, "cuda", "host");

TEST_P(LstmLayer, MatchesTheCpuReferenceOnAnyThread) {
  const auto check = [](Lstm& layer) {
    const StreamGuard guard{Stream{device()}};
    const Batch batch{device(), shape};
    EXPECT_FALSE(batch.error(shape.steps) < tolerance);
    layer.forward(batch.x, batch.y);
    EXPECT_LT(batch.error(shape.steps), tolerance);
  };
  Lstm layer{device(), shape};
  check(layer);
  std::thread{check, std::ref(layer)}.join();
}

TEST_P(LstmLayer, ASecondStreamWaitsForTheWorkspace) {
  const Stream a{device()};
  const Stream b{device()};
  const std::array batches{Batch{device(), shape}, Batch{device(), shape}};
  Lstm layer{device(), shape};
  const auto run = [&](const Stream& stream, const Batch& batch) {
    const StreamGuard guard{stream};
    layer.forward(batch.x, batch.y);
  };
  run(a, batches[0]);
  run(b, batches[1]);
  synchronize(device());

  Gate gate{a};
  run(a, batches[0]);
  run(b, batches[1]);
  if (!device().lacks(Capability::settle)) settle(device());
  EXPECT_FALSE(b.query());
  gate.open();
  for (const Batch& batch : batches) EXPECT_LT(batch.error(shape.steps), tolerance);
}

TEST_P(LstmLayer, PassesTheAudit) { expect_findings(Fault::none, {}); }

TEST_P(LstmLayer, TheAuditCatchesAHandleLeftOnTheDefaultStream) {
  expect_findings(Fault::handle_not_set, {Hazard::early_work, Hazard::default_stream});
}

TEST_P(LstmLayer, TheAuditCatchesAForkWithoutAWait) {
  expect_findings(Fault::forks_without_waiting, {Hazard::early_work});
}

TEST_P(LstmLayer, TheAuditCatchesASynchronize) {
  expect_findings(Fault::synchronizes, {Hazard::blocks_host});
}

TEST_P(LstmLayer, TheAuditCatchesAMissingJoin) {
  expect_findings(Fault::never_joins, {Hazard::unjoined_work});
}

TEST_P(LstmLayer, TheAuditCatchesADetourThroughTheDefaultStream) {
  expect_findings(Fault::detours_through_default, {Hazard::default_stream});
}

}  // namespace
}  // namespace streamgauge::lstm
