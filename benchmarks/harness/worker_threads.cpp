#include "harness/worker_threads.h"

#include <utility>

#include "harness/trace.h"

namespace streamgauge::bench {

WorkerThreads::WorkerThreads(Device device, const std::string& name, int size, Job job)
    : job_{std::move(job)} {
  for (int index = 0; index < size; ++index) {
    threads_.emplace_back([=, this](const std::stop_token& stop) {
      trace::name_this_thread(name);
      work(stop, device, index);
    });
  }
}

void WorkerThreads::start() {
  std::unique_lock lock{mutex_};
  ++round_;
  not_started_ = unfinished_ = static_cast<int>(threads_.size());
  round_started_.notify_all();
  progress_.wait(lock, [&] { return not_started_ == 0; });
}

void WorkerThreads::finish() {
  std::unique_lock lock{mutex_};
  progress_.wait(lock, [&] { return unfinished_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void WorkerThreads::work(const std::stop_token& stop, Device device, int index) {
  std::unique_lock lock{mutex_};
  for (int done = 0; round_started_.wait(lock, stop, [&] { return round_ > done; }); ++done) {
    const bool is_last = --not_started_ == 0;
    lock.unlock();
    if (is_last) progress_.notify_one();
    try {
      if (done == 0) set_current_device(device);
      job_(index);
      lock.lock();
    } catch (...) {
      lock.lock();
      failure_ = std::current_exception();
    }
    if (--unfinished_ == 0) progress_.notify_one();
  }
}

}  // namespace streamgauge::bench
