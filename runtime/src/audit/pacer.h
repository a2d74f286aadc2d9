#pragma once

#include <streamgauge/event.h>
#include <streamgauge/gate.h>
#include <streamgauge/stream.h>
#include <streamgauge/submission_hook.h>

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace streamgauge::auditing {

// Slows one stream down as far as possible. It puts a gate before each piece of the stream's work,
// and opens a gate only after all other work that can run has run. So the stream loses every race,
// whatever the timing. The waits that the pacer observes tell it which work can run. If a wait is
// hidden from it or a call blocks, it falls back to a timeout.
class Pacer {
 public:
  struct Options {
    // The side stream to slow down, numbered in the order of first use. The default is `own`.
    std::optional<std::size_t> side{};
    // Makes each piece of work wait for the previous one, on whichever stream. Streams then cannot
    // race with each other, but they can still race with the host.
    bool in_program_order = false;
    bool gates_every_piece = true;  // otherwise there is only one gate
  };
  struct Timeouts {
    Duration first_stall;  // after this long, a call is assumed to wait for a gate
    Duration hidden_work;  // how long other work may run when the pacer cannot tell that it is done
    Duration work;         // after this long, work is assumed to be behind a wait that is hidden
    Duration gate;
  };

  Pacer(const Stream& own, Options options, Timeouts timeouts);

  // Pass each submission of the operation to this function, and call `end_call` after each call.
  void observe(const Submission& submission);
  void end_call();
  // Calls the function on this thread. While it blocks, another thread opens the gates one by one.
  void watch(const std::function<void()>& function);
  // Places one last gate, which holds all later work of the slowed stream.
  void stop_slowing();
  // Opens the remaining gates. Throws Error (gate_timeout) if one has timed out.
  void finish();

  // The side streams that were used before `stop_slowing`. The default stream is not one of them.
  const std::vector<Stream>& side_streams() const noexcept { return side_streams_; }
  // Whether a call has blocked behind a gate.
  bool stalled() const noexcept { return stalled_; }
  // Whether `own` reached the point of `stop_slowing` while the slowed stream was still held.
  bool outran() const noexcept { return outran_; }
  // Whether the held work was queued after a wait for another stream, and was certainly work.
  bool outran_a_fork() const noexcept { return outran_a_fork_; }

 private:
  // Gates are numbered from 1, and opened in that order. `behind` is the last gate that must open
  // before a point in a stream can be reached.
  struct Lane {
    Stream stream;
    std::size_t behind = 0;
    bool forked = false;
  };
  struct Point {
    Event event;
    std::size_t behind;
  };
  enum class Holds { nothing_known, possible_work, forked_work };
  struct Delay {
    std::unique_ptr<Gate> gate;
    Holds holds;
  };

  Lane& lane_of(const Stream& stream);
  void delay_if_slowed(Lane& lane, Holds holds);
  void follow_program_order(const Stream& stream);
  void add_checkpoint(const Lane& lane);
  void let_others_run(std::size_t gate);
  void open_next();

  const Stream own_;
  const Options options_;
  const Timeouts timeouts_;

  std::deque<Lane> lanes_;
  std::vector<Stream> side_streams_;
  std::optional<Stream> slowed_;
  Stream last_used_;
  std::map<const EventInterface*, Point> records_;
  std::vector<Point> checkpoints_;
  std::optional<Event> end_of_slowing_;

  bool has_hidden_waits_ = false;
  bool stalled_ = false;
  bool outran_ = false;
  bool outran_a_fork_ = false;

  std::mutex delays_mutex_;  // during `watch`, it guards the next two
  std::vector<Delay> delays_;
  std::size_t opened_ = 0;
};

}  // namespace streamgauge::auditing
