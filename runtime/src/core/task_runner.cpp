#include <streamgauge/backend/task_runner.h>
#include <streamgauge/error.h>

#include <algorithm>
#include <cstddef>
#include <list>
#include <mutex>
#include <string>

namespace streamgauge {
namespace {

thread_local bool reports = true;

// One stream's unreported exceptions. Only the first few are kept, so that memory stays bounded.
struct Failure {
  static constexpr std::size_t max_kept = 4;
  std::shared_ptr<TaskRunner> runner;
  std::list<std::exception_ptr> kept;
  std::size_t count = 0;
};

struct FailureList {
  std::mutex mutex;
  std::list<Failure> failures;
};

FailureList& failure_list() {
  static auto* const instance = new FailureList;  // never destroyed: workers may outlive main
  return *instance;
}

std::string message_of(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const std::exception& known) {
    return known.what();
  } catch (...) {
    return "something that is not a std::exception";
  }
}

[[noreturn]] void throw_all(const std::list<Failure>& failures, const std::string& device) {
  std::size_t count = 0;
  std::size_t named = 0;
  std::string messages;
  for (const auto& failure : failures) {
    count += failure.count;
    for (const auto& exception : failure.kept) {
      messages += (named++ == 0 ? "" : "; ") + message_of(exception);
    }
  }
  if (named < count) messages += "; and " + std::to_string(count - named) + " more";
  const auto who = count == 1 ? "a host function" : std::to_string(count) + " host functions";
  try {
    std::rethrow_exception(failures.front().kept.front());
  } catch (...) {
    std::throw_with_nested(
        Error{Cause::task_failed, who + " on " + device + " threw: " + messages});
  }
}

}  // namespace

void TaskRunner::stop_reporting_on_this_thread() noexcept { reports = false; }

// NOLINTNEXTLINE(bugprone-exception-escape): terminating is better than losing a failure
void TaskRunner::keep(const std::exception_ptr& exception) noexcept {
  auto& [mutex, failures] = failure_list();
  const auto self = shared_from_this();
  const std::scoped_lock lock{mutex};
  auto failure = std::ranges::find(failures, self, &Failure::runner);
  if (failure == failures.end()) failure = failures.insert(failure, {self, {}, 0});
  if (failure->count++ < Failure::max_kept) failure->kept.push_back(exception);
  failed_ = true;
}

void TaskRunner::report_kept(std::string_view backend, int device, const TaskRunner* only) {
  if (!reports) return;
  std::list<Failure> taken;
  {
    auto& [mutex, failures] = failure_list();
    const std::scoped_lock lock{mutex};
    for (auto next = failures.begin(); next != failures.end();) {
      const auto failure = next++;
      TaskRunner& runner = *failure->runner;
      if (runner.backend_ != backend || runner.device_ != device) continue;
      if (only != nullptr && only != &runner) continue;
      runner.failed_ = false;
      taken.splice(taken.end(), failures, failure);
    }
  }
  if (!taken.empty()) throw_all(taken, std::string{backend} + ':' + std::to_string(device));
}

void TaskRunner::throw_inside(const char* call) {
  throw Error{Cause::misuse, std::string{call} +
                                 " was called inside a host function, where it could wait for "
                                 "itself; host functions must not call the runtime"};
}

}  // namespace streamgauge
