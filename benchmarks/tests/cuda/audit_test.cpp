// Tests the audit in CUDA configurations that hide faults or imitate them.
#include <gtest/gtest.h>
#include <streamgauge/audit.h>
#include <streamgauge/streamgauge.h>

#include <array>
#include <cstdlib>

#include "on_device.h"
#include "stand_in/stand_in.h"

namespace streamgauge {
namespace {

void launch(const probe::Work& work, int times = 1) {
  for (int i = 0; i < times; ++i) current_stream(Device{"cuda"}).launch(work);
}

struct Setting {
  const char* variable = "STAND_IN_NOTHING";
  const char* value = "1";
  int launches_in_read = 0;
  std::vector<Stream> streams{};
};

// Audits an operation that copies a buffer and then calls `more`.
std::string audit_a_copy(const std::function<void()>& more, const Setting& setting = {}) {
  const Device device{"cuda"};
  const Buffer x{device, 1};
  const Buffer y{device, 1, Memory::host};
  const Buffer between{device, 1};
  const AuditSubject subject{
      [&] {
        launch(probe::Copy{between.data(), x.data(), 1});
        more();
      },
      [&](Inputs inputs) { launch(probe::Fill{x.data(), inputs == Inputs::real, 1}); },
      [&] {
        launch(probe::Copy{y.data(), between.data(), 1});
        launch(probe::Empty{}, setting.launches_in_read);
        return std::span{y.data(), 1};
      }};
  setenv(setting.variable, setting.value, 1);
  const auto text = audit(device, subject, {.streams = setting.streams}).text();
  unsetenv(setting.variable);
  return text;
}

void expect_inconclusive(const std::string& text, const char* words) {
  EXPECT_TRUE(text.starts_with("inconclusive") && text.find(words) != std::string::npos) << text;
}

TEST(StandInAudit, AFullLaunchQueueIsNotMistakenForBlocking) {
  EXPECT_TRUE(audit_a_copy([] { launch(probe::Empty{}); }).starts_with("safe"));
  const auto text = audit_a_copy([] { launch(probe::Empty{}, stand_in::queue_depth); });
  expect_inconclusive(text, "filled the launch queue");
  expect_inconclusive(text, "lock of the driver");  // A lock has the same symptoms.
}

TEST(StandInAudit, AReadThatStallsOtherLaunchesTooIsMisuse) {
  EXPECT_TRUE(fails(Cause::misuse, "write or read blocked",
                    [] { audit_a_copy([] {}, {.launches_in_read = stand_in::queue_depth}); }));
}

TEST(StandInAudit, DistinguishesSharingTheDefaultStreamsQueueFromUsingThatStream) {
  const Device device{"cuda"};
  stand_in::share_queues(3);
  const Stream on_its_queue{device};
  const Setting setting{.variable = "CUDA_DEVICE_MAX_CONNECTIONS",
                        .value = "3",
                        .streams = {Stream{device}, Stream{device}}};
  const auto detour_through = [&](const Stream& side) {
    const auto detour = [&] {
      side.wait(current_stream(device));
      side.launch();
      current_stream(device).wait(side);
    };
    return audit_a_copy(detour, setting);
  };
  expect_inconclusive(detour_through(on_its_queue), "share a hardware queue");
  const auto text = detour_through(default_stream(device));
  EXPECT_TRUE(text.starts_with("unsafe\ndefault_stream")) << text;
  stand_in::share_queues(0);
}

TEST(StandInAudit, SideStreamsThatShareAQueueCannotBeTested) {
  const Device device{"cuda"};
  stand_in::share_queues(4);
  const std::array<Stream, 6> streams{Stream{device}, Stream{device}, Stream{device},
                                      Stream{device}, Stream{device}, Stream{device}};
  const auto use_both = [&] {
    for (const Stream& side : {streams[1], streams[5]}) {
      side.wait(current_stream(device));
      side.launch();
      current_stream(device).wait(side);
    }
  };
  expect_inconclusive(audit_a_copy(use_both, {.streams = {streams[2], streams[3]}}),
                      "could not test side stream 1");
  stand_in::share_queues(0);
}

TEST(StandInAudit, WithoutOverlapNothingIsSafe) {
  expect_inconclusive(audit_a_copy([] {}, {"STAND_IN_ONE_QUEUE"}),
                      "did not run while another was held");
}

TEST(StandInAudit, WithBlockingLaunchesNothingIsSafe) {
  expect_inconclusive(audit_a_copy([] {}, {"CUDA_LAUNCH_BLOCKING"}), "CUDA_LAUNCH_BLOCKING");
}

}  // namespace
}  // namespace streamgauge
