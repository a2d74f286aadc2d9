// The messages from a worker process to the supervisor. The worker sends each step before it takes
// it, so the supervisor knows the sequence even if the step crashes or never returns.
#pragma once

#include <chrono>
#include <mutex>
#include <string>

#include "checker/outcome.h"

namespace streamgauge::check {

struct Message {
  enum class Kind : char {
    ready = 'r',    // The device is open. The text is its name.
    broken = 'b',   // The device cannot be used. The text is the reason.
    step = 's',     // The text is the next step of the rule.
    forget = 'f',   // Discard the steps so far.
    outcome = 'o',  // The rule has finished. The text is the detail of its outcome.
    timeout = 'x',  // Only returned by receive(): no message arrived in time.
    end = 'e',      // Only returned by receive(): the other process has exited.
  };
  Kind kind;
  std::string text{};
  Status status = Status::pass;
};

// Owns one end of a socket. Sending is thread-safe.
class Channel {
 public:
  explicit Channel(int descriptor) noexcept : descriptor_{descriptor} {}
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  void send(const Message& message);
  Message receive(std::chrono::nanoseconds limit);

 private:
  int descriptor_;
  std::mutex mutex_;
  std::string received_;
};

}  // namespace streamgauge::check
