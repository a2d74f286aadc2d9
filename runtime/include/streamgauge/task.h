#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace streamgauge {

// A move-only `void()` callable that is the size of one cache line. Unlike std::function, it
// accepts move-only closures. It stores closures of up to 56 bytes without allocating.
class Task {
 public:
  Task() noexcept = default;

  template <class F>
    requires(!std::same_as<F, Task> && std::invocable<F&>)
  Task(F function) {  // NOLINT(misc-explicit-constructor): so that enqueue takes a lambda
    if constexpr (fits<F>) {
      hold(std::move(function));
    } else {
      hold([boxed = std::make_unique<F>(std::move(function))] { (*boxed)(); });
    }
  }

  Task(Task&& other) noexcept { *this = std::move(other); }
  Task& operator=(Task&& other) noexcept {
    if (this == &other) return *this;
    reset();
    operations_ = std::exchange(other.operations_, nullptr);
    if (operations_ != nullptr) operations_->relocate(other.storage_.data(), storage_.data());
    return *this;
  }
  ~Task() { reset(); }

  explicit operator bool() const noexcept { return operations_ != nullptr; }
  void operator()() { operations_->call(storage_.data()); }

  void reset() noexcept {
    if (operations_ != nullptr) std::exchange(operations_, nullptr)->destroy(storage_.data());
  }

 private:
  struct Operations {
    void (*call)(void*);
    void (*relocate)(void* from, void* to) noexcept;
    void (*destroy)(void*) noexcept;
  };

  static constexpr std::size_t capacity = 56;

  template <class F>
  static constexpr bool fits = sizeof(F) <= capacity && alignof(F) <= alignof(void*) &&
                               std::is_nothrow_move_constructible_v<F>;

  template <class F>
  static F* held(void* storage) noexcept {
    return std::launder(static_cast<F*>(storage));
  }

  template <class F>
  void hold(F function) noexcept {
    static constexpr Operations operations{
        [](void* self) { (*held<F>(self))(); },
        [](void* from, void* to) noexcept {
          ::new (to) F(std::move(*held<F>(from)));
          std::destroy_at(held<F>(from));
        },
        [](void* self) noexcept { std::destroy_at(held<F>(self)); },
    };
    ::new (storage_.data()) F(std::move(function));
    operations_ = &operations;
  }

  const Operations* operations_ = nullptr;
  alignas(void*) std::array<std::byte, capacity> storage_;
};

}  // namespace streamgauge
