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

// A profiler can take gates away without a trace in the environment, so try one.
std::optional<std::string> why_no_gates(Device device, const Settings& settings) {
  if (auto reason = device.lacks(Capability::gates)) return reason;
  if (!device.lacks(Capability::overlap))
    return std::nullopt;  // there, a blocked launch is a fault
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
  std::optional<Venue> venue;
  try {
    // Not before the fork: a plugin may start threads as it loads, or crash.
    std::string name = settings.device;
    bench::load_plugins(settings.plugins, name);
    const Device device = bench::use_device(name);
    venue.emplace(Venue{device, settings, channel, why_no_gates(device, settings)});
  } catch (const std::exception& error) {
    channel.send({Message::Kind::broken, error.what()});
    return bench::exit_trouble;
  }
  channel.send({Message::Kind::ready, venue->device.name()});

  for (const auto& rule : rules) {
    const Outcome outcome = Trial::run(rule, *venue);
    channel.send({Message::Kind::outcome, outcome.detail, outcome.status});
    if (spoils_process(rule, outcome)) _exit(bench::exit_finding);  // destructors might hang
  }
  return bench::exit_fine;
}

}  // namespace streamgauge::check
