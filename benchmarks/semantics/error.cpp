// Rules about how a host function's exception is reported. GPU faults are in cuda/error.cpp.
#include <functional>
#include <stdexcept>
#include <string>

#include "checker/trial.h"

namespace streamgauge::check {
namespace {

void enqueue_failure(const Stream& stream) {
  stream.enqueue("throws", [] { throw std::runtime_error{"planted failure"}; });
}

void expect_reported(const std::function<void()>& call) {
  const std::string message = Trial::expect_error(Cause::task_failed, call).what();
  Trial::expect(message.ends_with("planted failure"), "the error quotes the exception", message);
}

STREAMGAUGE_RULE("err.sync", "Synchronizing a stream reports its host function's exception, once.",
                 .subject = Subject::runtime) {
  const auto a = t.stream();
  enqueue_failure(a);
  expect_reported([&] { a.synchronize(); });
  a.synchronize();
  t.expect_done(a);
}

STREAMGAUGE_RULE("err.query", "A query reports a failure as an error, not as done or pending.",
                 .subject = Subject::runtime) {
  const auto a = t.stream();
  const auto e = t.event();
  enqueue_failure(a);
  e.record(a);
  e.synchronize();
  expect_reported([&] { a.query(); });
  t.expect_completes(a);
}

STREAMGAUGE_RULE("err.device",
                 "Synchronizing a device reports a failure, even if its stream was destroyed.",
                 .subject = Subject::runtime) {
  auto a = t.stream();
  enqueue_failure(a);
  a.destroy();
  expect_reported([&] { t.synchronize_device(); });
}

STREAMGAUGE_RULE("err.later-work", "Work after a failed host function still runs.",
                 .subject = Subject::runtime) {
  const auto a = t.stream();
  enqueue_failure(a);
  a.mark(1);
  expect_reported([&] { a.synchronize(); });
  t.expect_marks({1});
}

STREAMGAUGE_RULE("err.scope",
                 "A failure does not propagate to a stream that waits on the failed one.",
                 .subject = Subject::runtime) {
  const auto [a, b] = t.streams<2>();
  enqueue_failure(a);
  b.wait(a);
  b.synchronize();
  expect_reported([&] { a.synchronize(); });
}

}  // namespace
}  // namespace streamgauge::check
