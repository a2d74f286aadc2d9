#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "checker/channel.h"

namespace streamgauge::check {

// A forked process. It is killed when this object is destroyed or the creating thread exits.
class Child {
 public:
  // The child calls `body` with its end of a two-way socket, and exits with the return value. If
  // this process has used a device or a thread, `body` may only call exec.
  explicit Child(const std::function<int(int socket)>& body);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  Channel& channel() { return channel_.value(); }
  // Waits for the process to exit. Returns a description of the failure, or nothing on success.
  std::optional<std::string> finish(std::chrono::nanoseconds limit);

 private:
  pid_t pid_ = 0;
  std::optional<Channel> channel_;
};

}  // namespace streamgauge::check
