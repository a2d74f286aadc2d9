#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "checker/channel.h"

namespace streamgauge::check {

// A forked process that outlives neither this object nor the thread that made it.
class Child {
 public:
  // The child calls `body` with its end of a two-way socket, and exits with what that returns. If
  // this process has used a device or a thread, `body` may do nothing but exec.
  explicit Child(const std::function<int(int socket)>& body);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  Channel& channel() { return channel_.value(); }
  // Waits for the end. Says how it went wrong, or nothing if it went well.
  std::optional<std::string> finish(std::chrono::nanoseconds limit);

 private:
  pid_t pid_ = 0;
  std::optional<Channel> channel_;
};

}  // namespace streamgauge::check
