#include "evidence.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace streamgauge::auditing {
namespace {

const char* usual_fix(Hazard hazard) {
  switch (hazard) {
    case Hazard::early_work:
      return "Point every library handle at the current stream on each use, and make each side "
             "stream wait for the current stream before you submit work to it.";
    case Hazard::blocks_host:
      return "Remove the synchronization. Look for a value that is read on the host, a copy to or "
             "from pageable memory, and memory that is allocated or freed without a cache.";
    case Hazard::unjoined_work:
      return "Before returning, make the current stream wait for every side stream.";
    case Hazard::host_overwrite:
      return "Record an event after each asynchronous copy from pinned memory, and use another "
             "buffer until that event is complete.";
    case Hazard::stream_race:
      return "Make each stream wait for the side stream before it uses the same memory. If memory "
             "is freed while the side stream still uses it, call record_stream before the free.";
    case Hazard::default_stream: break;
  }
  return "Pass the current stream to every launch, copy, fill and library handle, and create side "
         "streams as non-blocking.";
}

void add_once(std::vector<std::string>& list, const std::string& entry) {
  if (std::ranges::count(list, entry) == 0) list.push_back(entry);
}

}  // namespace

bool Evidence::found(Hazard hazard) const {
  return std::ranges::count(report_.findings, hazard, &AuditFinding::hazard) != 0;
}

void Evidence::add_finding(Hazard hazard, std::string seen) {
  const auto place = std::ranges::lower_bound(report_.findings, hazard, {}, &AuditFinding::hazard);
  report_.findings.insert(place, {hazard, std::move(seen), usual_fix(hazard)});
  // These two faults can corrupt the outputs in any later experiment.
  if (hazard == Hazard::host_overwrite || hazard == Hazard::stream_race) outputs_reliable_ = false;
}

void Evidence::add_doubt(const std::string& why) { add_once(report_.doubts, why); }

void Evidence::add_coverage(const std::string& experiment, bool ran) {
  if (ran) return add_once(report_.tested, experiment + '.');
  if (std::ranges::count(report_.tested, experiment + '.') != 0) return;
  add_limit(experiment + ", because a finding or a doubt prevented it.");
}

void Evidence::add_limit(const std::string& limit) { add_once(report_.untested, limit); }

void Evidence::distrust_outputs(const std::string& why) {
  outputs_reliable_ = false;
  add_doubt(why);
}

bool Evidence::check_repeatable() {
  if (runner_.is_repeatable()) return true;
  distrust_outputs(
      "The operation is not deterministic: equal inputs gave different outputs without any gate. "
      "Fix its seed, restore its state with the inputs, or compare with a tolerance.");
  return false;
}

bool Evidence::confirmed(const std::function<bool()>& goes_wrong, int attempts) {
  if (!outputs_reliable_) return false;
  while (!goes_wrong()) {
    if (--attempts == 0) return false;
  }
  for (int tries = 0, occurrences = 1; tries < 10; ++tries) {
    if (!check_repeatable()) return false;
    if (goes_wrong() && ++occurrences == 3) return true;
  }
  add_doubt(
      "The outputs were wrong behind a gate, but too rarely to distinguish a race from an "
      "operation that is not deterministic.");
  return false;
}

}  // namespace streamgauge::auditing
