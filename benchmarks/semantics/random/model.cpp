#include "semantics/random/model.h"

#include <array>
#include <optional>

namespace streamgauge::check::random {
namespace {

// The object that a stream or event number refers to at one point in the program.
struct Slot {
  int object = 0;
  Set past;
  Set writer;   // The last call that changed the object.
  Set readers;  // The calls that have used it since then.

  void read(int position, Step& step) {
    step.after |= writer;
    readers.set(position);
  }
  void write(int position, Step& step) {
    step.after |= writer | readers;
    writer = Set{}.set(position);
    readers.reset();
  }
  void replace(int position, Step& step, int& objects) {
    write(position, step);
    object = objects++;
    past.reset();
  }
};

class Interpreter {
 public:
  explicit Interpreter(Capabilities capabilities) : capabilities_{capabilities} {
    for (int i = 0; i < stream_count; ++i) streams_.at(i).object = i;
    for (int i = 0; i < event_count; ++i) events_.at(i).object = i;
  }

  void add(const Operation& operation) {
    const int position = static_cast<int>(model.steps.size());
    Slot& stream = streams_.at(operation.stream);
    Slot& event = events_.at(operation.event);
    Step step;
    step.stream = stream.object;
    step.event = event.object;

    switch (operation.action) {
      case Action::launch: submit(position, step, stream, model.launches); break;
      case Action::record:
        stream.read(position, step);
        event.write(position, step);
        event.past = stream.past;
        break;
      case Action::wait:
        event.read(position, step);
        stream.write(position, step);
        stream.past |= event.past;
        break;
      case Action::query_stream: ask(position, step, stream); break;
      case Action::query_event: ask(position, step, event); break;
      case Action::synchronize_stream: synchronize(position, step, stream); break;
      case Action::synchronize_event: synchronize(position, step, event); break;
      case Action::destroy_stream: stream.replace(position, step, model.streams); break;
      case Action::destroy_event: event.replace(position, step, model.events); break;
      case Action::close: close(position, step, operation.stream); break;
      case Action::open: open(step, operation.stream); break;
    }
    model.steps.push_back(step);
  }

  Model model;

 private:
  static void submit(int position, Step& step, Slot& stream, Set& kind) {
    stream.write(position, step);
    step.past = stream.past;
    stream.past.set(position);
    kind.set(position);
  }

  static void ask(int position, Step& step, Slot& subject) {
    subject.read(position, step);
    step.past = subject.past;
  }

  void synchronize(int position, Step& step, Slot& subject) {
    step.active = (capabilities_.overlap ? closed_ & subject.past : closed_).none();
    if (!step.active) return;
    ask(position, step, subject);
    synchronizes_.set(position);
  }

  void close(int position, Step& step, int number) {
    step.active = capabilities_.gates && !gate_on_.at(number);
    if (!step.active) return;
    submit(position, step, streams_.at(number), model.gates);
    if (!capabilities_.overlap)
      step.after |= synchronizes_;  // Otherwise the gate could block them.
    step.gate = position;
    gate_on_.at(number) = position;
    closed_.set(position);
  }

  void open(Step& step, int number) {
    auto& gate = gate_on_.at(number);
    step.active = gate.has_value();
    if (!gate) return;
    step.gate = *gate;
    // Open the gate after all work behind it is submitted, so that work which bypasses it is always
    // detected.
    step.after.set(*gate);
    for (std::size_t earlier = 0; earlier < model.steps.size(); ++earlier) {
      if (model.steps[earlier].past[*gate]) step.after.set(earlier);
    }
    closed_.reset(*gate);
    gate.reset();
  }

  Capabilities capabilities_;
  std::array<Slot, stream_count> streams_;
  std::array<Slot, event_count> events_;
  std::array<std::optional<int>, stream_count> gate_on_;
  Set closed_;
  Set synchronizes_;
};

}  // namespace

Model interpret(const Program& program, Capabilities capabilities) {
  Interpreter interpreter{capabilities};
  for (const auto& operation : program) interpreter.add(operation);
  return interpreter.model;
}

}  // namespace streamgauge::check::random
