#include "subject_runner.h"

#include <streamgauge/guard.h>

#include <algorithm>
#include <chrono>

namespace streamgauge::auditing {

SubjectRunner::SubjectRunner(const AuditSubject& subject, const AuditOptions& options,
                             const std::array<Stream, 2>& streams)
    : subject_{subject}, options_{options}, device_{streams[0].device()} {
  synchronize(device_);
  for (const Stream& stream : streams) {
    const StreamGuard guard{stream};
    saturate(Inputs::real);
    const auto outputs = read();
    synchronize(device_);
    expected_.assign(outputs.begin(), outputs.end());
  }
}

bool SubjectRunner::is_correct(AuditSubject::Outputs outputs) const {
  return std::ranges::equal(expected_, outputs) ||
         (options_.same && options_.same(expected_, outputs));
}

void SubjectRunner::write_now(Inputs inputs) const {
  write(inputs);
  synchronize(device_);
}

bool SubjectRunner::reads_correct_outputs() const {
  const auto outputs = read();
  synchronize(device_);
  return is_correct(outputs);
}

// The inputs are written every time, since an operation may work in place.
void SubjectRunner::run(Inputs inputs) const {
  write_now(inputs);
  call();
  synchronize(device_);
}

void SubjectRunner::saturate(Inputs inputs) const {
  for (int i = 0; i < calls_to_converge; ++i) run(inputs);
}

bool SubjectRunner::is_repeatable() {
  using Clock = std::chrono::steady_clock;
  saturate(Inputs::real);
  bool correct = true;
  for (int i = 0; i < 4 && correct; ++i) {
    write_now(Inputs::real);
    const auto start = Clock::now();
    call();
    host_time_ = std::max<Duration>(host_time_, Clock::now() - start);
    synchronize(device_);
    total_time_ = std::max<Duration>(total_time_, Clock::now() - start);
    correct = reads_correct_outputs();
  }
  return correct;
}

// An operation that keeps state fails this every time. One that races with itself may pass. If its
// stray work goes to the default stream, it always passes when called on that stream.
bool SubjectRunner::recovers_from_poison() const {
  const std::array streams{current_stream(device_), default_stream(device_)};
  for (int i = 0; i < 8; ++i) {
    const StreamGuard guard{streams.at(i % 2)};
    saturate(Inputs::poisoned);
    run(Inputs::real);
    if (reads_correct_outputs()) return true;
  }
  return false;
}

}  // namespace streamgauge::auditing
