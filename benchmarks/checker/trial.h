// Everything that a file of built-in rules needs: <streamgauge/check.h>, and the state behind it.
#pragma once

#include <streamgauge/check.h>

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "checker/channel.h"
#include "checker/outcome.h"

namespace streamgauge::check {

// The state that all trials in a worker process share.
struct WorkerState {
  Device device;
  const Settings& settings;
  std::optional<std::string> no_gates;  // The reason why gates are unavailable, if they are.
  bool warmed_up = false;
};

struct Trial::State {
  // Makes a call that waits for work. If that takes long and the rule has several streams, a gate
  // may time out merely because the streams did not overlap.
  void wait_for_work(const std::function<void()>& call);

  const Rule& rule;
  WorkerState& worker;
  Log log{worker.device};
  std::vector<Device> used{worker.device};
  std::string remark{};
  char next_stream = 'A';
  char next_event = 'E';
  int gates = 0;
  int streams = 0;
  std::atomic<bool> may_lack_overlap{false};
  std::atomic<bool> gate_timed_out{false};
};

inline const Settings& settings_of(const Trial& trial) { return trial.state().worker.settings; }

Outcome run_rule(const Rule& rule, WorkerState& worker);

}  // namespace streamgauge::check
