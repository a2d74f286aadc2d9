#include "harness/trace.h"

namespace streamgauge::bench::trace {

void push(const std::string& /*name*/) {}
void pop() {}
void name_this_thread(const std::string& /*name*/) {}
void name_stream(const Stream& /*stream*/, const std::string& /*name*/) {}

}  // namespace streamgauge::bench::trace
