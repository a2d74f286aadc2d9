#pragma once

#include <streamgauge/device.h>
#include <streamgauge/event.h>
#include <streamgauge/options.h>

#include <memory>
#include <mutex>
#include <utility>

namespace streamgauge {

// Reuses events, so that `take` rarely has to create one. Thread-safe, and never waits for the
// device. `E` is the generic Event or a back end's concrete one. `Owner` is the type that its
// constructor takes for the device.
template <class E, class Owner = int>
class BasicEventPool {
  struct Node;

 public:
  // Returns its event to the pool when destroyed, even if the event is pending. That is safe,
  // because a later record does not affect a wait that is already queued. A lease must not outlive
  // the pool.
  class Lease {
   public:
    Lease(Lease&&) noexcept = default;
    Lease& operator=(Lease&&) noexcept = default;

    E& operator*() const noexcept { return node_->event; }
    E* operator->() const noexcept { return &node_->event; }

   private:
    friend BasicEventPool;
    struct GiveBack {
      void operator()(Node* node) const noexcept { node->pool.give_back(node); }
    };
    explicit Lease(Node* node) noexcept : node_{node} {}

    std::unique_ptr<Node, GiveBack> node_;
  };

  explicit BasicEventPool(Owner device, Timing timing = Timing::off,
                          Waiting waiting = Waiting::spin)
      : device_{device}, timing_{timing}, waiting_{waiting} {}
  ~BasicEventPool() { clear(); }
  BasicEventPool(const BasicEventPool&) = delete;
  BasicEventPool& operator=(const BasicEventPool&) = delete;

  // The event may still hold a record from an earlier lease, so record it before any other use.
  // Throws Error if a new event is needed and cannot be created.
  Lease take() {
    if (const std::scoped_lock lock{mutex_}; idle_ != nullptr) {
      return Lease{std::exchange(idle_, idle_->next)};
    }
    return Lease{new Node{E{device_, timing_, waiting_}, *this}};
  }

  // Destroys the events that are not leased.
  void clear() noexcept {
    const std::scoped_lock lock{mutex_};
    while (idle_ != nullptr) delete std::exchange(idle_, idle_->next);
  }

 private:
  struct Node {
    E event;
    BasicEventPool& pool;
    Node* next = nullptr;
  };

  void give_back(Node* node) noexcept {
    const std::scoped_lock lock{mutex_};
    node->next = std::exchange(idle_, node);
  }

  const Owner device_;
  const Timing timing_;
  const Waiting waiting_;
  std::mutex mutex_;
  Node* idle_ = nullptr;  // a linked list, so that returning an event cannot fail
};

using EventPool = BasicEventPool<Event, Device>;

}  // namespace streamgauge
