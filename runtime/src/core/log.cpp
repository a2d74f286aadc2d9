#include <streamgauge/error.h>
#include <streamgauge/log.h>

#include <span>
#include <string>

#include "probe_states.h"
#include "shared_word.h"

namespace streamgauge {

Log::Log(Device device) : device_{device}, state_{probe_states::take_log(device)} {}

Log::~Log() { probe_states::give_back(device_, state_, launched_); }

void Log::mark(const Stream& stream, std::uint16_t value) {
  require_same_backend(device_, stream.device());
  try {
    if (++launched_ > probe::LogState::capacity) {
      throw Error{Cause::misuse, "a Log holds " + std::to_string(probe::LogState::capacity) +
                                     " marks; use another for more"};
    }
    stream.launch(probe::Mark{state_, value});
  } catch (...) {
    --launched_;
    throw;
  }
}

std::vector<int> Log::entries() const {
  std::vector<int> values;
  // A mark that has claimed its entry but not yet written it leaves a zero, which is skipped.
  for (auto& entry : std::span{state_->entries}.first(observe(state_->size))) {
    if (const auto stored = observe(entry); stored != 0) {
      values.push_back(static_cast<int>(stored - 1));
    }
  }
  return values;
}

}  // namespace streamgauge
