#pragma once

#include <streamgauge/device.h>

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace streamgauge::bench {

// A set of threads that each run a job once per round, and sleep between rounds. The destructor
// waits for the current round. If the job waits for a gate, declare the gate after this object.
class WorkerThreads {
 public:
  using Job = std::function<void(int index)>;

  // Makes `device` current in each thread. A profiler shows the threads as `name`.
  WorkerThreads(Device device, const std::string& name, int size, Job job);

  // Starts a round, and blocks until every thread has woken up.
  void start();
  // Blocks until every thread has finished its job. If any job threw, rethrows one of the
  // exceptions.
  void finish();

  std::span<std::jthread> threads() noexcept { return threads_; }

 private:
  void work(const std::stop_token& stop, Device device, int index);

  const Job job_;
  std::mutex mutex_;
  std::condition_variable_any round_started_;
  std::condition_variable_any progress_;
  int round_ = 0;
  int not_started_ = 0;
  int unfinished_ = 0;
  std::exception_ptr failure_;
  // This is declared last, so that the threads are joined before the other members are destroyed.
  std::vector<std::jthread> threads_;
};

}  // namespace streamgauge::bench
