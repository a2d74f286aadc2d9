// Rules about synchronizing a whole device.
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "checker/trial.h"

namespace streamgauge::check {
namespace {

void expect_covered(Trial& t, const Stream& stream) {
  Gate gate{stream};
  stream.mark(1);
  t.expect_blocks(gate, {1}, [&] { t.synchronize_device(); });
}

STREAMGAUGE_RULE("device.sync", "Synchronizing a device waits for each of its streams.") {
  const auto streams = t.streams<3>();
  Trial::Marks marks;
  for (const auto& stream : streams) {
    Gate gate{stream};
    stream.mark(marks.emplace_back(static_cast<int>(marks.size()) + 1));
    t.expect_blocks(gate, marks, [&] { t.synchronize_device(); });
  }
}

STREAMGAUGE_RULE("device.sync-default", "Synchronizing a device waits for the default stream.") {
  expect_covered(t, t.default_stream());
}

STREAMGAUGE_RULE("device.sync-threads",
                 "Synchronizing a device waits for streams that other threads created.") {
  std::optional<Stream> a;
  t.on_another_thread([&] { a = t.stream(); });
  expect_covered(t, a.value());
}

STREAMGAUGE_RULE("device.sync-destroyed",
                 "Synchronizing a device waits for work that is left in destroyed streams.") {
  auto a = t.stream();
  Gate gate{a};
  a.mark(1);
  a.destroy();
  t.expect_blocks(gate, {1}, [&] { t.synchronize_device(); });
}

STREAMGAUGE_RULE("device.sync-drains",
                 "After a device is synchronized, all its streams and events are done.") {
  const auto [a, b] = t.streams<2>();
  const auto e = t.event();
  a.spin(std::chrono::microseconds{500});
  e.record(a);
  b.spin(std::chrono::microseconds{500});
  t.synchronize_device();
  t.expect_done(e);
  t.expect_done(a);
  t.expect_done(b);
}

STREAMGAUGE_RULE(
    "device.sync-index",
    "Synchronizing by index treats -1 as the current device and rejects any other invalid index.",
    .subject = Subject::runtime) {
  using Limits = std::numeric_limits<std::int64_t>;
  const std::int64_t count = t.device().backend().device_count();
  for (const auto index : {std::int64_t{-2}, count, std::int64_t{0x1'0000'0000}, Limits::min()}) {
    t.step("synchronize device " + std::to_string(index));
    t.expect_error(Cause::bad_device, [&] { synchronize(index); });
  }
  t.stream().mark(1);
  t.step("synchronize device -1");
  synchronize(-1);
  t.expect_marks({1});
}

}  // namespace
}  // namespace streamgauge::check
