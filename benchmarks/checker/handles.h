// Wrappers around the runtime's handles, for use in rules. They log each call with the trial before
// they make it, so that a failure can print the sequence of calls that led to it.
#pragma once

#include <streamgauge/streamgauge.h>

#include <chrono>
#include <memory>
#include <string>

namespace streamgauge::check {

class Trial;
class Event;

template <class Handle>
class Named {
 public:
  Named(Trial& trial, std::string name, Handle handle);

  const std::string& name() const noexcept { return name_; }
  // Returns the wrapped handle, for calls that should not be logged.
  const Handle& raw() const { return *handle_; }
  Trial& trial() const noexcept { return *trial_; }

  bool query() const;
  void synchronize() const;
  void destroy();

 private:
  Trial* trial_;
  std::string name_;
  std::shared_ptr<const Handle> handle_;  // null after `destroy`
};

class Stream : public Named<streamgauge::Stream> {
 public:
  using Named::Named;

  // Launches a task that appends `value` to the trial's log. Such a task is called a mark.
  void mark(int value) const;
  void spin(std::chrono::microseconds length) const;
  void launch(const std::string& what, const probe::Work& work) const;
  void enqueue(const std::string& what, Task function) const;
  void wait(const Event& event) const;
  void wait(const Stream& other) const;
};

class Event : public Named<streamgauge::Event> {
 public:
  using Named::Named;

  void record(const Stream& stream) const;
};

Duration elapsed(const Event& start, const Event& stop);

// Creating one skips the rule on a device without gates. If the gate times out, the timeout
// overrides any other outcome of the rule.
class Gate {
 public:
  explicit Gate(const Stream& stream);
  ~Gate();
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  const std::string& name() const noexcept { return name_; }
  void open();
  // Returns once the stream is running the gate.
  void await_entry() const;

 private:
  const Stream& stream_;
  Trial& trial_;
  std::string name_;
  streamgauge::Gate gate_;
};

}  // namespace streamgauge::check
