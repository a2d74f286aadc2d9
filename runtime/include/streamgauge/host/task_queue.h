#pragma once

#include <streamgauge/task.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

namespace streamgauge::host {

// A queue for one producer and one consumer. It is unbounded, so that a launch never blocks behind
// a gate. It does not count its tasks, so the owner must publish each push to the consumer.
class TaskQueue {
 public:
  TaskQueue() = default;
  ~TaskQueue() { delete spare_.load(); }
  TaskQueue(const TaskQueue&) = delete;
  TaskQueue& operator=(const TaskQueue&) = delete;

  void push(Task&& task) {
    if (tail_size_ == Chunk::size) {
      Chunk* const spare = spare_.exchange(nullptr);
      tail_->next = spare != nullptr ? std::unique_ptr<Chunk>{spare} : std::make_unique<Chunk>();
      tail_ = tail_->next.get();
      tail_size_ = 0;
    }
    tail_->tasks[tail_size_++] = std::move(task);
  }

  // Returns the oldest task. The queue must not be empty. The reference is valid until the next
  // call.
  Task& pop() noexcept {
    if (head_position_ == Chunk::size) {
      auto used = std::exchange(head_, std::move(head_->next));
      delete spare_.exchange(used.release());
      head_position_ = 0;
    }
    return head_->tasks[head_position_++];
  }

 private:
  struct alignas(64) Chunk {
    static constexpr std::size_t size = 255;
    std::array<Task, size> tasks;
    std::unique_ptr<Chunk> next;
  };

  alignas(64) std::unique_ptr<Chunk> head_ = std::make_unique<Chunk>();
  std::size_t head_position_ = 0;
  alignas(64) Chunk* tail_ = head_.get();
  std::size_t tail_size_ = 0;
  std::atomic<Chunk*> spare_{nullptr};  // reused, so that a steady flow does not allocate
};

}  // namespace streamgauge::host
