#include "host_functions.h"

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

namespace opencl {
namespace {

struct Call {
  sg_host_function function;
  void* data;
  UserEvent done;
  cl_int status = CL_COMPLETE;
};

class HostFunctionThread {
 public:
  // Never destroyed, since its thread never ends.
  static HostFunctionThread& instance() {
    static auto* const thread = new HostFunctionThread;
    return *thread;
  }

  // The call arrives as a one-element list, so that the callback does not have to allocate.
  void take(std::list<Call>& one) noexcept {
    std::unique_lock lock{mutex_};
    due_.splice(due_.end(), one);
    lock.unlock();
    has_work_.notify_one();
  }

 private:
  HostFunctionThread() {
    std::thread{[this] { work(); }}.detach();
  }

  [[noreturn]] void work() {
    for (;;) {
      std::unique_lock lock{mutex_};
      has_work_.wait(lock, [&] { return !due_.empty(); });
      auto calls = std::exchange(due_, {});
      lock.unlock();
      for (auto& [function, data, done, status] : calls) {
        if (function != nullptr && status == CL_COMPLETE) function(data);
        done.set(status);
      }
    }
  }

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::list<Call> due_;
};

void CL_CALLBACK on_trigger(cl_event /*trigger*/, cl_int status, void* data) noexcept {
  const std::unique_ptr<std::list<Call>> one{static_cast<std::list<Call>*>(data)};
  one->front().status = status;
  HostFunctionThread::instance().take(*one);
}

}  // namespace

void call_after(cl_event trigger, sg_host_function function, void* data, UserEvent done) {
  HostFunctionThread::instance();  // start the thread here, because a callback must not
  auto one = std::make_unique<std::list<Call>>();
  one->push_back({function, data, std::move(done)});
  auto* const given = one.release();
  const cl_int code = clSetEventCallback(trigger, CL_COMPLETE, on_trigger, given);
  if (code != CL_SUCCESS) delete given;
  check(code, "clSetEventCallback");
}

}  // namespace opencl
