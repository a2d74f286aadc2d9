#include "subject_runner.h"

#include <streamgauge/event.h>
#include <streamgauge/guard.h>

#include <algorithm>
#include <chrono>

#include "waiting.h"

namespace streamgauge::auditing {

SubjectRunner::SubjectRunner(const AuditSubject& subject, const AuditOptions& options,
                             const std::array<Stream, 2>& streams)
    : subject_{subject}, options_{options}, streams_{streams}, device_{streams[0].device()} {
  synchronize(device_);
  for (const Stream& stream : streams) {
    const StreamGuard guard{stream};
    saturate(Inputs::real);
    const auto outputs = read();
    synchronize(device_);
    expected_.assign(outputs.begin(), outputs.end());
  }
  side_streams_per_call_ = {};
  other_devices_.clear();
  for (const Stream& stream : streams) {
    const StreamGuard guard{stream};
    for (int i = 0; i < 4; ++i) measure_time();
  }
}

void SubjectRunner::measure_time() {
  using Clock = std::chrono::steady_clock;
  write_now(Inputs::real);
  const auto start = Clock::now();
  call();
  host_time_ = std::max<Duration>(host_time_, Clock::now() - start);
  synchronize(device_);
  total_time_ = std::max<Duration>(total_time_, Clock::now() - start);
}

void SubjectRunner::call(const SubmissionHook::Function& observer) const {
  const std::array expected{current_stream(device_), default_stream(device_)};
  std::vector<Stream> side_streams;
  const auto observe = [&](const Submission& submission) {
    const Stream& stream = submission.stream;
    if (stream.device() != device_) return void(other_devices_.insert(stream.device().name()));
    if (stream.interface().capturing())
      return;  // a gate or an event would become part of the graph
    // An operation may wait for the stream of its previous call, which is not a side stream.
    const bool is_handover = submission.kind == Submission::Kind::after_record &&
                             std::ranges::count(streams_, stream) != 0;
    if (!is_handover &&
        std::ranges::count(expected, stream) + std::ranges::count(side_streams, stream) == 0) {
      side_streams.push_back(stream);
    }
    if (observer) observer(submission);
  };
  for (const Stream& named : options_.side_streams) {
    observe({Submission::Kind::before_foreign_work, named, nullptr});
  }
  {
    const SubmissionHook hook{device_, observe};
    subject_.operation();
  }
  auto& [fewest, most] = side_streams_per_call_;
  fewest = std::min(fewest, side_streams.size());
  most = std::max(most, side_streams.size());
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
  call([&](const Submission& submission) {
    if (submission.kind != Submission::Kind::after_work || !waits_for_each_piece_) return;
    const Event done{device_};
    done.record(submission.stream);
    // The work may be waiting for something that the operation does later, such as opening a gate.
    waits_for_each_piece_ = poll(std::chrono::seconds{2}, [&] { return done.query(); });
  });
  synchronize(device_);
}

void SubjectRunner::saturate(Inputs inputs) const {
  for (int i = 0; i < calls_to_converge; ++i) run(inputs);
}

bool SubjectRunner::is_repeatable() const {
  saturate(Inputs::real);
  for (int i = 0; i < 4; ++i) {
    run(Inputs::real);
    if (!reads_correct_outputs()) return false;
  }
  return true;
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
