#include "subject_runner.h"

#include <streamgauge/guard.h>

#include <algorithm>
#include <chrono>

namespace streamgauge::auditing {

Specimen::Specimen(const AuditSubject& subject, const AuditOptions& options,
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

bool Specimen::is_right(AuditSubject::Outputs outputs) const {
  return std::ranges::equal(expected_, outputs) ||
         (options_.same && options_.same(expected_, outputs));
}

void Specimen::write_now(Inputs inputs) const {
  write(inputs);
  synchronize(device_);
}

bool Specimen::reads_right() const {
  const auto outputs = read();
  synchronize(device_);
  return is_right(outputs);
}

// The inputs are written every time, since an operation may work in place.
void Specimen::run(Inputs inputs) const {
  write_now(inputs);
  call();
  synchronize(device_);
}

void Specimen::saturate(Inputs inputs) const {
  for (int i = 0; i < calls_to_converge; ++i) run(inputs);
}

bool Specimen::repeats() {
  using Clock = std::chrono::steady_clock;
  saturate(Inputs::real);
  bool right = true;
  for (int i = 0; i < 4 && right; ++i) {
    write_now(Inputs::real);
    const auto start = Clock::now();
    call();
    host_time_ = std::max<Duration>(host_time_, Clock::now() - start);
    synchronize(device_);
    total_time_ = std::max<Duration>(total_time_, Clock::now() - start);
    right = reads_right();
  }
  return right;
}

// One that keeps state fails every time. One that races with itself may win, and surely does on the
// default stream if that is where its stray work goes.
bool Specimen::forgets_poison() const {
  const std::array streams{current_stream(device_), default_stream(device_)};
  for (int i = 0; i < 8; ++i) {
    const StreamGuard guard{streams.at(i % 2)};
    saturate(Inputs::poisoned);
    run(Inputs::real);
    if (reads_right()) return true;
  }
  return false;
}

}  // namespace streamgauge::auditing
