#include "semantics/random/model.h"

#include <array>
#include <optional>

namespace streamgauge::check::random {
namespace {

// What a stream's or an event's number stands for at one point of the program.
struct Slot {
  int object = 0;
  Set past;
  Set writer;   // the last call that changed it
  Set readers;  // the calls since

  void read(int place, Step& step) {
    step.after |= writer;
    readers.set(place);
  }
  void write(int place, Step& step) {
    step.after |= writer | readers;
    writer = Set{}.set(place);
    readers.reset();
  }
  void replace(int place, Step& step, int& objects) {
    write(place, step);
    object = objects++;
    past.reset();
  }
};

class Interpreter {
 public:
  explicit Interpreter(Abilities abilities) : abilities_{abilities} {
    for (int i = 0; i < stream_count; ++i) streams_.at(i).object = i;
    for (int i = 0; i < event_count; ++i) events_.at(i).object = i;
  }

  void add(const Operation& operation) {
    const int place = static_cast<int>(model.steps.size());
    Slot& stream = streams_.at(operation.stream);
    Slot& event = events_.at(operation.event);
    Step step;
    step.stream = stream.object;
    step.event = event.object;

    switch (operation.action) {
      case Action::launch: submit(place, step, stream, model.launches); break;
      case Action::record:
        stream.read(place, step);
        event.write(place, step);
        event.past = stream.past;
        break;
      case Action::wait:
        event.read(place, step);
        stream.write(place, step);
        stream.past |= event.past;
        break;
      case Action::query_stream: ask(place, step, stream); break;
      case Action::query_event: ask(place, step, event); break;
      case Action::synchronize_stream: synchronize(place, step, stream); break;
      case Action::synchronize_event: synchronize(place, step, event); break;
      case Action::destroy_stream: stream.replace(place, step, model.streams); break;
      case Action::destroy_event: event.replace(place, step, model.events); break;
      case Action::shut: shut(place, step, operation.stream); break;
      case Action::open: open(step, operation.stream); break;
    }
    model.steps.push_back(step);
  }

  Model model;

 private:
  static void submit(int place, Step& step, Slot& stream, Set& kind) {
    stream.write(place, step);
    step.past = stream.past;
    stream.past.set(place);
    kind.set(place);
  }

  static void ask(int place, Step& step, Slot& subject) {
    subject.read(place, step);
    step.past = subject.past;
  }

  void synchronize(int place, Step& step, Slot& subject) {
    step.active = (abilities_.overlap ? shut_ & subject.past : shut_).none();
    if (!step.active) return;
    ask(place, step, subject);
    synchronizes_.set(place);
  }

  void shut(int place, Step& step, int number) {
    step.active = abilities_.gates && !gate_on_.at(number);
    if (!step.active) return;
    submit(place, step, streams_.at(number), model.gates);
    if (!abilities_.overlap) step.after |= synchronizes_;  // or it could get in their way
    step.gate = place;
    gate_on_.at(number) = place;
    shut_.set(place);
  }

  void open(Step& step, int number) {
    auto& gate = gate_on_.at(number);
    step.active = gate.has_value();
    if (!gate) return;
    step.gate = *gate;
    // After all that the gate holds, so that work which slips past it is caught every time.
    step.after.set(*gate);
    for (std::size_t earlier = 0; earlier < model.steps.size(); ++earlier) {
      if (model.steps[earlier].past[*gate]) step.after.set(earlier);
    }
    shut_.reset(*gate);
    gate.reset();
  }

  Abilities abilities_;
  std::array<Slot, stream_count> streams_;
  std::array<Slot, event_count> events_;
  std::array<std::optional<int>, stream_count> gate_on_;
  Set shut_;
  Set synchronizes_;
};

}  // namespace

Model interpret(const Program& program, Abilities abilities) {
  Interpreter interpreter{abilities};
  for (const auto& operation : program) interpreter.add(operation);
  return interpreter.model;
}

}  // namespace streamgauge::check::random
