// Rules about memory operations in streams.
#include <algorithm>
#include <span>

#include "checker/trial.h"
#include "semantics/filled.h"

namespace streamgauge::check {
namespace {

constexpr std::size_t bytes = 1 << 16;

STREAMGAUGE_RULE("copy.order", "Fills and copies run in stream order.") {
  t.need(Capability::memory);
  const Buffer on_device{t.device(), bytes};
  const Buffer on_host{t.device(), bytes, Memory::host};
  const auto a = t.stream();
  a.launch("a fill with 1", probe::Fill{on_device.data(), 1, bytes});
  a.launch("a fill with 2", probe::Fill{on_device.data(), 2, bytes});
  a.launch("a copy to the host", probe::Copy{on_host.data(), on_device.data(), bytes});
  a.launch("a fill with 3", probe::Fill{on_device.data(), 3, bytes});
  a.synchronize();
  expect_filled(on_host, 2);
}

STREAMGAUGE_RULE("copy.async",
                 "A copy to pinned memory is asynchronous and runs in stream order.") {
  t.need(Capability::memory);
  const Buffer on_device{t.device(), bytes};
  const Buffer on_host{t.device(), bytes, Memory::host};
  std::ranges::fill(std::span{on_host.data(), bytes}, std::byte{1});
  const auto a = t.stream();
  a.launch("a fill with 2", probe::Fill{on_device.data(), 2, bytes});
  Gate gate{a};
  a.launch("a copy to the host", probe::Copy{on_host.data(), on_device.data(), bytes});
  t.expect_pending(a);
  expect_filled(on_host, 1);
  gate.open();
  a.synchronize();
  expect_filled(on_host, 2);
}

STREAMGAUGE_RULE("copy.across-streams", "A wait makes one stream's writes visible to another.") {
  t.need(Capability::memory);
  const Buffer on_device{t.device(), bytes};
  const Buffer on_host{t.device(), bytes, Memory::host};
  const auto [a, b] = t.streams<2>();
  a.launch("a fill with 1", probe::Fill{on_device.data(), 1, bytes});
  Gate gate{a};
  a.launch("a fill with 2", probe::Fill{on_device.data(), 2, bytes});
  b.wait(a);
  b.launch("a copy to the host", probe::Copy{on_host.data(), on_device.data(), bytes});
  t.expect_pending(b);
  gate.open();
  b.synchronize();
  expect_filled(on_host, 2);
}

}  // namespace
}  // namespace streamgauge::check
