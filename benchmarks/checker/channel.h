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
    step = 's',     // The text is the next step. Before `ready`, it is the device's name.
    forget = 'f',   // Discard the steps so far.
    alive = 'a',    // The current step is long, but it is making progress.
    program = 'p',  // The text is the seed and the length of the random program that runs next.
    error = '!',    // The last step threw this error. An empty text means that it was expected.
    finding = '?',  // The rule has failed with this detail, and is about to clean up.
    cleanup = 'c',  // The text is what a destructor does next.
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

// In a worker process, this is the channel to the supervisor.
inline Channel* supervisor = nullptr;

}  // namespace streamgauge::check
