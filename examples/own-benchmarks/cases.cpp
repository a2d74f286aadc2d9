#include <streamgauge/bench.h>

#include "saxpy.h"

namespace sg = streamgauge;

STREAMGAUGE_CASE("saxpy/{cache}", "Device time of y = a * x + y on two streams.",
                 .axes = {{"cache", {"warm", "cold"}}, {"n", {1 << 14, 1 << 17, 1 << 20}}},
                 .skip_if = lacks_kernel) {
  const sg::Stream stream = c.stream("main");
  const sg::Stream side = c.stream("side");
  const auto n = c.axis<std::size_t>("n");

  const auto memory = uses_kernel(c.device()) ? sg::Memory::device : sg::Memory::host;
  const sg::Buffer buffer{c.device(), 2 * n * sizeof(float), memory};
  stream.launch(sg::probe::Fill{buffer.data(), 0, buffer.size()});
  auto* const x = reinterpret_cast<float*>(buffer.data());
  const Saxpy work{2, x, x + n, n};

  c.set_bytes(12 * c.axis("n"));  // Each element has two reads and one write of 4 bytes.
  const bool cold = c.axis<std::string>("cache") == "cold";
  c.time(stream, [&] { saxpy(stream, side, work); }, {.flush_cache = cold});
}
