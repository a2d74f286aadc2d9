// The audit, for streamgauge/auditing.py.
#include <streamgauge/audit.h>
#include <streamgauge/submission_hook.h>

#include <chrono>
#include <utility>

#include "bindings.h"

namespace streamgauge::python {
namespace {

using Outputs = AuditSubject::Outputs;

// Ctrl-C or SystemExit. It is not a std::exception, because the audit could mistake one for the
// operation rejecting the poisoned inputs.
struct Interruption {
  py::error_already_set error;
};

template <class Call>
auto with_gil(PyThreadState* thread, Call call) {
  const WithGil held{thread};
  try {
    return call();
  } catch (py::error_already_set& error) {
    // NOLINTNEXTLINE(bugprone-std-exception-baseclass)
    if (!error.matches(PyExc_Exception)) throw Interruption{error};
    error.restore();
    throw PythonError::fetch();
  }
}

py::bytes to_bytes(Outputs outputs) {
  return {reinterpret_cast<const char*>(outputs.data()), outputs.size()};
}

py::tuple run(const py::function& operation, const py::function& write, const py::function& read,
              const DeviceLike& device, const std::optional<py::function>& same, double patience,
              const std::vector<Stream>& streams, const std::vector<Stream>& side_streams,
              int calls, bool inputs_on_host) {
  PyThreadState* const thread = PyThreadState_Get();
  py::buffer_info outputs;  // keeps the memory of the last read alive
  const auto read_outputs = [&] {
    outputs = py::buffer{call_back(read)}.request();
    return Outputs{static_cast<std::byte*>(outputs.ptr), static_cast<std::size_t>(outputs.size)};
  };
  const AuditSubject subject{[&] { with_gil(thread, [&] { call_back(operation); }); },
                             [&](Inputs inputs) {
                               with_gil(thread,
                                        [&] { call_back(write, inputs == Inputs::poisoned); });
                             },
                             [&] { return with_gil(thread, read_outputs); }};
  AuditOptions options{.patience = std::chrono::duration<double>{patience},
                       .streams = streams,
                       .side_streams = side_streams,
                       .calls = calls,
                       .inputs_on_host = inputs_on_host};
  if (same) {
    options.same = [&](Outputs expected, Outputs actual) {
      return with_gil(thread, [&] {
        return bool{py::bool_{call_back(*same, to_bytes(expected), to_bytes(actual))}};
      });
    };
  }

  AuditReport report;
  try {
    const Device chosen = to_device(device);
    const WithoutGil released;
    report = audit(chosen, subject, options);
  } catch (const Interruption& interruption) {
    throw py::error_already_set{interruption.error};
  }
  py::list findings;
  for (const auto& [hazard, seen, fix] : report.findings) {
    findings.append(py::make_tuple(name(hazard), seen, fix));
  }
  return py::make_tuple(name(report.verdict()), findings, report.doubts, report.text(),
                        report.tested, report.untested);
}

}  // namespace

STREAMGAUGE_SUBMODULE(audit, module) {
  module.def("run", &run, "operation"_a, "write"_a, "read"_a, "device"_a, "same"_a, "patience"_a,
             "streams"_a, "side_streams"_a, "calls"_a, "inputs_on_host"_a,
             "Returns the fields of an AuditReport. `read` must return a flat byte view.");
  module.def("is_observing", &SubmissionHook::any,
             "Whether an audit wants to know about work now.");
  const auto report = [&](const char* name, Submission::Kind kind, const char* doc) {
    module.def(
        name, [kind](const Stream& stream) { SubmissionHook::report(kind, stream); }, "stream"_a,
        py::call_guard<WithoutGil>{}, doc);
  };
  report("before_work", Submission::Kind::before_foreign_work,
         "Reports that another library may queue work now.");
  report("after_work", Submission::Kind::after_work, "Reports that it has done so.");
}

}  // namespace streamgauge::python
