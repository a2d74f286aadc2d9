#include "semantics/random/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <random>

namespace streamgauge::check::random {
namespace {

struct Kind {
  Action action;
  int weight;
  const char* text;  // {0} is the stream, {1} the event
};

constexpr std::array kinds{
    Kind{Action::launch, 12, "launch a mark on stream {0}"},
    Kind{Action::record, 8, "record event {1} on stream {0}"},
    Kind{Action::wait, 8, "make stream {0} wait on event {1}"},
    Kind{Action::query_stream, 3, "query stream {0}"},
    Kind{Action::query_event, 4, "query event {1}"},
    Kind{Action::synchronize_stream, 2, "synchronize stream {0}"},
    Kind{Action::synchronize_event, 2, "synchronize event {1}"},
    Kind{Action::destroy_stream, 1, "destroy stream {0}, and use a new one"},
    Kind{Action::destroy_event, 1, "destroy event {1}, and use a new one"},
    Kind{Action::close, 2, "close a gate on stream {0}"},
    Kind{Action::open, 5, "open the gate that was closed on stream {0}"},
};

}  // namespace

Program generate(std::uint64_t seed, int length) {
  std::vector<Action> deck;
  for (const auto& kind : kinds) deck.insert(deck.end(), kind.weight, kind.action);

  // The standard distributions are avoided because their results differ between libraries.
  std::mt19937_64 engine{seed};
  const auto below = [&](std::size_t limit) { return static_cast<int>(engine() % limit); };
  Program program(length);
  for (auto& operation : program) {
    operation = {deck[below(deck.size())], below(thread_count), below(stream_count),
                 below(event_count)};
  }
  return program;
}

std::string describe(const Operation& operation) {
  const auto* const kind = std::ranges::find(kinds, operation.action, &Kind::action);
  return fmt::format("thread {}: {}", operation.thread,
                     fmt::format(fmt::runtime(kind->text), operation.stream, operation.event));
}

}  // namespace streamgauge::check::random
