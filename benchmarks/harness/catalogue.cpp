#include "harness/catalogue.h"

#include <algorithm>
#include <utility>

#include "harness/program.h"

namespace streamgauge::bench {
namespace {

std::vector<CaseSpec>& all_cases() {
  static std::vector<CaseSpec> cases;
  return cases;
}

std::string family(const CaseSpec& spec) { return spec.name.substr(0, spec.name.find('/')); }

}  // namespace

bool add_case(CaseSpec spec) {
  auto& cases = all_cases();
  const auto place = std::ranges::upper_bound(cases, family(spec), {}, family);
  cases.insert(place, std::move(spec));
  return true;
}

std::vector<CaseSpec> find_cases(const std::string& filter) {
  return select(all_cases(), &CaseSpec::name, filter, "case");
}

}  // namespace streamgauge::bench
