#include "cases/support/order_trace.h"

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <thread>

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;

[[noreturn]] void fail(const char* symptom) {
  throw std::runtime_error{
      std::string{"the streams ran out of order, so the time would be meaningless: "} + symptom +
      "; run `streamgauge check` on this device"};
}

}  // namespace

OrderTrace::OrderTrace(Device device, int streams)
    : device_{device}, log_{device}, must_follow_(streams) {}

void OrderTrace::mark(int number, const Stream& stream) {
  const auto id = static_cast<std::uint16_t>(predecessors_.size());
  if (id % 3 == 0) stream.launch(spin_for(20us));
  predecessors_.push_back(must_follow_[number]);
  must_follow_[number].set(id);
  log_.mark(stream, id);
}

void OrderTrace::require_nothing_runs() const {
  if (device_.lacks(Capability::settle)) {
    // This is many times the launch latency. Sleep, because a CPU device may need this thread's
    // core.
    std::this_thread::sleep_for(500us);
  } else {
    settle(device_);
  }
  if (!log_.entries().empty()) fail("work ran while it should have waited for a gate");
}

void OrderTrace::require_order_held() const {
  Marks done;
  for (const int id : log_.entries()) {
    if ((predecessors_.at(id) & ~done).any()) fail("work ran before the work that it waited for");
    done.set(id);
  }
  if (done.count() != predecessors_.size()) fail("a synchronize returned before all work had run");
}

}  // namespace streamgauge::bench
