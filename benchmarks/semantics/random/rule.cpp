#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstddef>

#include "checker/shrink.h"
#include "checker/trial.h"
#include "semantics/random/execution.h"

namespace streamgauge::check {
namespace {

using random::Program;
using random::Violation;

random::Model model_of(const Trial& t, const Program& program) {
  return interpret(program, {t.has_gates(), !t.device().lacks(Capability::overlap)});
}

// Sends the program to the supervisor before it runs, so that a crash or a hang still shows the
// seed and the program.
void announce(const Trial& t, const Program& program, std::uint64_t seed) {
  const auto model = model_of(t, program);
  auto text = fmt::format("from the program of --seed={}:", seed);
  for (std::size_t position = 0; position < program.size(); ++position) {
    if (model.steps[position].active)
      text += fmt::format("\n  #{} {}", position, describe(program[position]));
  }
  t.forget_steps();
  t.step(text + "\n  open all gates, and synchronize the device");
}

std::optional<Violation> attempt(const Trial& t, const Program& program, std::uint64_t seed) {
  announce(t, program, seed);
  supervisor->send({Message::Kind::program, fmt::format("{} {}", seed, random::longest_program)});
  return execute(program, model_of(t, program), t.device(), settings_of(t).patience);
}

void shrink_and_fail(const Trial& t, const Program& program, std::uint64_t seed,
                     Violation violation) {
  constexpr int tries = 3;  // A race may not occur on every try.
  const auto deadline = std::chrono::steady_clock::now() + 3 * settings_of(t).patience;
  const auto still_fails = [&](const Program& shorter) {
    for (int i = 0; i < tries && std::chrono::steady_clock::now() < deadline; ++i) {
      if (const auto found = attempt(t, shorter, seed); found && found->stall == violation.stall) {
        violation = *found;
        return true;
      }
    }
    return false;
  };
  announce(t, shrink(program, still_fails), seed);
  if (violation.stall) t.stalled(violation.expected, violation.happened);
  t.fail(violation.expected, violation.happened);
}

STREAMGAUGE_RULE(
    "random.programs",
    "Random launches, records, waits, queries and destroys, over four streams and three "
    "threads, respect the happens-before order.") {
  const auto& settings = settings_of(t);
  if (settings.replay) {  // The supervisor is shrinking a program that hung or crashed.
    const Program whole = random::generate(settings.seed, random::longest_program);
    Program part;
    for (const int position : *settings.replay) part.push_back(whole.at(position));
    attempt(t, part, settings.seed);
    return;
  }
  std::int64_t performed = 0;
  for (auto seed = settings.seed; performed < settings.operations; ++seed) {
    const Program program = random::generate(seed, random::longest_program);
    if (const auto violation = attempt(t, program, seed))
      shrink_and_fail(t, program, seed, *violation);
    performed += std::ranges::count(model_of(t, program).steps, true, &random::Step::active);
  }
  t.remark(fmt::format("{} operations from seed {}", performed, settings.seed));
}

}  // namespace
}  // namespace streamgauge::check
