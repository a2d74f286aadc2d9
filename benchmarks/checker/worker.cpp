#include "checker/worker.h"

#include <streamgauge/streamgauge.h>
#include <unistd.h>

#include <exception>
#include <optional>
#include <string>

#include "checker/channel.h"
#include "checker/trial.h"
#include "program/program.h"

namespace streamgauge::check {
namespace {

// A profiler can make launches synchronous without changing the environment, so this tries a gate.
std::optional<std::string> why_no_gates(Device device, const Settings& settings) {
  if (auto reason = device.lacks(Capability::gates)) return reason;
  if (!device.lacks(Capability::overlap))
    return std::nullopt;  // On such a device, a launch that blocks is a bug.
  try {
    const streamgauge::Gate gate{streamgauge::Stream{device}, settings.patience};
  } catch (const Error& error) {
    if (error.cause() != Cause::gate_timeout) throw;
    return error.what();
  }
  synchronize(device);
  return std::nullopt;
}

}  // namespace

int work(std::span<const Rule> rules, const Settings& settings, int socket) {
  Channel channel{socket};
  supervisor = &channel;
  dup2(STDERR_FILENO, STDOUT_FILENO);  // What a rule prints must not corrupt the report.
  std::optional<WorkerState> worker;
  try {
    // Plugins are loaded after the fork, because loading one may start threads or crash.
    std::string name = settings.device;
    bench::load_plugins(settings.plugins, name);
    const Device device = bench::use_device(name);
    channel.send({Message::Kind::step, device.name()});
    worker.emplace(WorkerState{device, settings, why_no_gates(device, settings)});
  } catch (const std::exception& error) {
    channel.send({Message::Kind::broken, error.what()});
    return bench::exit_error;
  }
  channel.send({Message::Kind::ready, worker->device.name()});

  for (const auto& rule : rules) {
    const Outcome outcome = run_rule(rule, *worker);
    channel.send({Message::Kind::outcome, outcome.detail, outcome.status});
    if (needs_restart(rule, outcome)) _exit(bench::exit_failure);  // Destructors might hang.
  }
  return bench::exit_success;
}

}  // namespace streamgauge::check
