#include <streamgauge/error.h>
#include <streamgauge/gate.h>

#include "probe_states.h"
#include "shared_word.h"

namespace streamgauge {
namespace {

probe::GateState* shut(const Stream& stream, std::chrono::nanoseconds deadline) {
  const Device device = stream.device();
  device.require(Capability::gates);
  auto* const state = mailboxes::take_gate(device);
  try {
    stream.launch(probe::Hold{state, deadline.count()});
  } catch (...) {
    mailboxes::give_back(device, state, 0);
    throw;
  }
  if (observe(state->timed_out) != 0) {
    mailboxes::give_back(device, state, 1);
    throw Error{Cause::gate_timeout,
                "launching a gate on " + device.name() +
                    " blocked until the gate gave way; gates cannot work under a profiler or "
                    "debugger that serialises launches, so run without it"};
  }
  return state;
}

}  // namespace

Gate::Gate(const Stream& stream, std::chrono::nanoseconds deadline)
    : device_{stream.device()}, state_{shut(stream, deadline)} {}

Gate::~Gate() {
  mailboxes::open(device_, *state_);
  mailboxes::give_back(device_, state_, 1);
}

void Gate::open() {
  mailboxes::open(device_, *state_);
  if (!timed_out()) return;
  const auto limit = device_.backend().gate_limit(device_.index());
  throw Error{Cause::gate_timeout,
              "a gate on " + device_.name() + " reached its deadline before the host opened it; " +
                  limit.value_or("a call blocked behind the gate, or the process was suspended")};
}

bool Gate::entered() const noexcept { return observe(state_->entered) != 0; }

bool Gate::timed_out() const noexcept { return observe(state_->timed_out) != 0; }

}  // namespace streamgauge
