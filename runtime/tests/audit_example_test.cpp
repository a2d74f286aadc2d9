// docs/reference/audit.md shows the rest of this file.
#include <gtest/gtest.h>
#include <streamgauge/audit.h>
#include <streamgauge/streamgauge.h>

namespace sg = streamgauge;

TEST(MyLibrary, KeepsToTheCurrentStream) {
  const sg::Device device = sg::current_device();  // a GPU if there is one
  const sg::Buffer x{device, 64};
  const sg::Buffer y{device, 64};
  const sg::Buffer seen{device, 64, sg::Memory::host};
  const auto queue = [](const sg::probe::Work& work) { sg::current_stream().launch(work); };

  const auto operation = [&] { queue(sg::probe::Copy{y.data(), x.data(), 64}); };
  const auto write = [&](sg::Inputs inputs) {
    const std::uint8_t value = inputs == sg::Inputs::real ? 1 : 0xff;
    queue(sg::probe::Fill{x.data(), value, 64});
  };
  const auto read = [&] {
    queue(sg::probe::Copy{seen.data(), y.data(), 64});
    return std::span{seen.data(), 64};
  };
  const sg::AuditReport report = sg::audit(device, {operation, write, read});
  EXPECT_TRUE(report.safe()) << report.text();
}
