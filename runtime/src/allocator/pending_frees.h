#pragma once

#include <streamgauge/event_pool.h>

#include <cstdint>
#include <list>
#include <map>
#include <vector>

#include "pool.h"

namespace streamgauge::caching {

// Freed blocks that wait for an event on a stream that may still be using them. A stream completes
// its events in order, so a poll stops at the first pending event of each stream.
class PendingFrees {
 public:
  // The pool lives as long as this object, and has its own lock.
  EventPool& events_of(Device device);
  // Takes an event that has just been recorded on that stream. If threads add events in a different
  // order than they recorded them, the only effect is that a block waits a little longer.
  void add(Block& block, EventPool::Lease event, std::uint64_t stream_id);

  // Calls `done(block)` once for each event that is complete, and forgets the event.
  template <class Done>
  void poll(Done done) {
    std::erase_if(queues_, [](const Queue& queue) { return queue.waits.empty(); });
    for (Queue& queue : queues_) {
      while (!queue.waits.empty() && queue.waits.front().event->query()) {
        Block& block = *queue.waits.front().block;
        queue.waits.pop_front();
        done(block);
      }
    }
  }

  // Returns the devices that have pending events. A device may appear more than once.
  std::vector<Device> devices() const;

 private:
  struct Wait {
    EventPool::Lease event;
    Block* block;
  };
  struct Queue {
    Device device;
    std::uint64_t stream;
    std::list<Wait> waits;
  };

  std::map<int, EventPool> events_;  // keyed by device index
  std::list<Queue> queues_;
};

}  // namespace streamgauge::caching
