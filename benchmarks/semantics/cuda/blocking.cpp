// Rules about calls that can block behind a busy stream. They use gates with short timeouts.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "semantics/cuda/native.h"

namespace streamgauge::check {
namespace {

// Returns whether `call` blocks until a gate on the stream times out. It tries twice, so that a
// thread that was only descheduled does not count as blocked.
bool blocks(const Trial& t, const Stream& stream, const std::function<void()>& prepare,
            const std::function<void()>& call) {
  t.need(Capability::gates);
  for (int i = 0; i < 2; ++i) {
    prepare();
    const streamgauge::Gate gate{stream.raw(), settings_of(t).patience / 20};
    t.poll([&] { return stream.raw().query() || gate.entered(); });
    call();
    if (!gate.timed_out()) return false;
  }
  return true;
}

STREAMGAUGE_RULE("cuda.queue-depth",
                 "Reports how many launches a busy stream accepts before a launch blocks.",
                 .only_on = on_cuda) {
  t.need(Capability::gates);
  constexpr int most = 20'000;
  const auto a = t.stream();
  const streamgauge::Gate gate{a.raw(), settings_of(t).patience / 4};
  int queued = 0;
  for (; queued < most; ++queued) {
    a.raw().launch();
    if (gate.timed_out()) t.observe(fmt::format("{} launches fit behind a gate", queued));
  }
  t.observe(fmt::format("more than {} launches fit behind a gate", queued));
}

STREAMGAUGE_RULE("cuda.hidden-sync", "Reports which calls wait for an unrelated busy stream.",
                 .only_on = on_cuda) {
  // This is large enough that the driver cannot serve it from a block that it already has.
  constexpr std::size_t bytes = 8 << 20;
  const Device device = t.device();
  const auto [a, b] = t.streams<2>();
  const Buffer scratch{device, 2};
  std::optional<Buffer> buffer;
  std::optional<streamgauge::Stream> stream;
  std::optional<streamgauge::Event> event;
  std::array<char, 1> pageable{};

  std::array<std::vector<const char*>, 2> verdicts;
  const auto ask = [&](const char* name, const auto& prepare, const auto& call) {
    t.step(name);
    verdicts.at(blocks(t, a, prepare, call) ? 1 : 0).push_back(name);
  };
  const auto ask_both = [&](const char* create, const char* destroy, auto& object,
                            auto... arguments) {
    const auto make = [&] { object.emplace(device, arguments...); };
    const auto drop = [&] { object.reset(); };
    ask(create, drop, make);
    ask(destroy, make, drop);
  };
  const auto ask_work = [&](const char* name, const probe::Work& work) {
    const auto run = [&] {
      b.raw().launch(work);
      b.raw().synchronize();
    };
    ask(name, run, run);
  };
  ask_both("cudaMalloc", "cudaFree", buffer, bytes, Memory::device);
  ask_both("cudaHostAlloc", "cudaFreeHost", buffer, bytes, Memory::host);
  ask_both("cudaStreamCreate", "cudaStreamDestroy", stream);
  ask_both("cudaEventCreate", "cudaEventDestroy", event);
  ask_work("cudaMemsetAsync", probe::Fill{scratch.data(), 0, 2});
  ask_work("cudaMemcpyAsync on the device", probe::Copy{scratch.data() + 1, scratch.data(), 1});
  ask_work("cudaMemcpyAsync to pageable memory", probe::Copy{pageable.data(), scratch.data(), 1});
  t.observe(fmt::format("these wait: {}; these do not: {}", fmt::join(verdicts[1], ", "),
                        fmt::join(verdicts[0], ", ")));
}

}  // namespace
}  // namespace streamgauge::check
