#include <streamgauge/error.h>
#include <streamgauge/gate.h>

#include "probe_states.h"
#include "shared_word.h"

namespace streamgauge {
namespace {

probe::GateState* close_gate(const Stream& stream, std::chrono::nanoseconds deadline) {
  const Device device = stream.device();
  device.require(Capability::gates);
  auto* const state = probe_states::take_gate(device);
  try {
    stream.launch(probe::Hold{state, deadline.count()});
  } catch (...) {
    probe_states::give_back(device, state, 0);
    throw;
  }
  if (observe(state->timed_out) != 0) {
    probe_states::give_back(device, state, 1);
    throw Error{Cause::gate_timeout,
                "launching a gate on " + device.name() +
                    " blocked until the gate timed out; gates cannot work under a profiler or "
                    "debugger that serializes launches, so run without it"};
  }
  return state;
}

}  // namespace

Gate::Gate(const Stream& stream, std::chrono::nanoseconds deadline)
    : device_{stream.device()}, state_{close_gate(stream, deadline)} {}

Gate::~Gate() {
  probe_states::open(device_, *state_);
  probe_states::give_back(device_, state_, 1);
}

void Gate::open() {
  probe_states::open(device_, *state_);
  if (!timed_out()) return;
  std::string message = "a gate on " + device_.name() +
                        " reached its deadline before the host opened it; either the process was "
                        "suspended, or a call blocked behind the gate, so do not synchronize, "
                        "allocate or free while it is closed";
  if (const auto limit = device_.backend().gate_limit(device_.index())) {
    message += "; also, " + *limit;
  }
  throw Error{Cause::gate_timeout, message};
}

bool Gate::entered() const noexcept { return observe(state_->entered) != 0; }

bool Gate::timed_out() const noexcept { return observe(state_->timed_out) != 0; }

}  // namespace streamgauge
