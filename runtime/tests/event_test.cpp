#include <chrono>

#include "on_device.h"

namespace streamgauge {
namespace {

using namespace std::chrono_literals;

using EventTest = OnDevice;
ON_BACKENDS(EventTest, "cuda", "host", "immediate");

Event complete(const Stream& stream, Timing timing) {
  const Event event{stream.device(), timing};
  event.record(stream);
  event.synchronize();
  return event;
}

TEST_P(EventTest, ElapsedCoversTheWorkAndLiesWithinTheHostsInterval) {
  const Stream stream{device()};
  const auto before = std::chrono::steady_clock::now();
  const Event start = complete(stream, Timing::on);
  stream.launch(probe::Spin{2'000'000});
  const Event stop = complete(stream, Timing::on);
  const auto outer = std::chrono::steady_clock::now() - before;
  EXPECT_GE(elapsed(start, stop), 1998us);  // a GPU's timer may tick only every microsecond
  EXPECT_LE(elapsed(start, stop), outer);
}

TEST_P(EventTest, ElapsedNamesTheEventAtFault) {
  const Stream stream{device()};
  const Event good = complete(stream, Timing::on);
  const Event untimed = complete(stream, Timing::off);
  const Event fresh{device(), Timing::on};
  EXPECT_TRUE(fails(Cause::not_timed, "start event is untimed", [&] { elapsed(untimed, good); }));
  EXPECT_TRUE(fails(Cause::not_timed, "stop event is untimed", [&] { elapsed(good, untimed); }));
  EXPECT_TRUE(fails(Cause::not_recorded, "start event was never", [&] { elapsed(fresh, good); }));
  EXPECT_TRUE(fails(Cause::not_recorded, "stop event was never", [&] { elapsed(good, fresh); }));

  if (device().lacks(Capability::gates)) return;
  const Gate gate{stream};
  fresh.record(stream);
  EXPECT_TRUE(fails(Cause::not_ready, "start event is still", [&] { elapsed(fresh, good); }));
  EXPECT_TRUE(fails(Cause::not_ready, "stop event is still", [&] { elapsed(good, fresh); }));
}

TEST_P(EventTest, ARejectedRecordLeavesTheEventUnchanged) {
  const auto all = devices(GetParam());
  if (all.size() < 2) GTEST_SKIP() << "needs two devices";
  const Event event = complete(Stream{all[0]}, Timing::on);
  EXPECT_TRUE(fails(Cause::wrong_device, "event of device 0 on a stream of device 1",
                    [&] { event.record(Stream{all[1]}); }));
  EXPECT_EQ(elapsed(event, event), 0ns);
}

}  // namespace
}  // namespace streamgauge
