// How a worker process tells the supervisor what it is doing: each step is sent before it is taken,
// so the sequence is known even if the step crashes or never returns.
#pragma once

#include <chrono>
#include <mutex>
#include <string>

#include "checker/outcome.h"

namespace streamgauge::check {

struct Message {
  enum class Kind : char {
    ready = 'r',    // the device works; the text is its name
    broken = 'b',   // it does not; the text says why
    step = 's',     // one more step of the rule's sequence
    forget = 'f',   // the steps so far no longer matter
    outcome = 'o',  // the rule is over; the text is its detail
    silence = 'x',  // never sent: nothing came in time
    end = 'e',      // never sent: the worker has gone
  };
  Kind kind;
  std::string text{};
  Status status = Status::pass;
};

// One end of a socket, which it closes. Sending is thread-safe.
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
