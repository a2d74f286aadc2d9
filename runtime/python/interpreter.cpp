#include "interpreter.h"

#include <streamgauge/error.h>
#include <unistd.h>

#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace streamgauge::python {
namespace {

std::atomic<bool> exiting{false};
std::atomic<int> running_host_functions{0};
thread_local bool in_host_function = false;
// Set while this thread is in enqueue_function. If the function runs during that call and raises
// KeyboardInterrupt or SystemExit, the exception is stored here.
thread_local std::optional<PythonError>* interruption = nullptr;

struct DeferredTasks {
  std::mutex mutex;
  std::vector<Task> tasks;
  std::atomic<bool> any{false};
};

DeferredTasks& deferred_tasks() {
  static auto* const instance = new DeferredTasks;  // never destroyed: workers may outlive main
  return *instance;
}

// When the interpreter is exiting, it ends any other thread that requests the GIL by unwinding that
// thread's stack. The first noexcept frame would then abort the process. This catches the unwinding
// and parks the thread forever instead.
template <class Call>
void park_if_exiting(Call call) noexcept {
  try {
    call();
  } catch (...) {
    for (;;) pause();
  }
}

std::string summary_of(PyObject* exception) {
  std::string summary = Py_TYPE(exception)->tp_name;
  PyObject* const message = PyObject_Str(exception);
  const char* const text = message == nullptr ? nullptr : PyUnicode_AsUTF8(message);
  if (text != nullptr && *text != '\0') summary += std::string{": "} + text;
  Py_XDECREF(message);
  PyErr_Clear();
  return summary;
}

std::optional<PythonError> call(PyObject* function) {
  std::optional<PythonError> raised;
  park_if_exiting([&] {
    const auto gil = PyGILState_Ensure();
    in_host_function = true;
    if (PyObject* const result = call_or_park(function)) {
      Py_DECREF(result);
    } else {
      const bool interrupts =
          interruption != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0;
      (interrupts ? *interruption : raised) = PythonError::fetch();
    }
    PyGILState_Release(gil);
    in_host_function = false;
  });
  return raised;
}

struct Decrement {
  void operator()(std::atomic<int>* count) const noexcept { --*count; }
};
using Counted = std::unique_ptr<std::atomic<int>, Decrement>;

Counted increment(std::atomic<int>& count) {
  ++count;
  return Counted{&count};
}

Task host_function(PyObject* function) {
  if (exiting) throw Error{Cause::misuse, "cannot enqueue a function while the interpreter exits"};
  return [held = make_reference(function), counted = increment(pending_host_functions)]() mutable {
    // Moved out of the closure, because the CUDA back end destroys the closure only later.
    const Reference function = std::move(held);
    const Counted pending = std::move(counted);
    // Incremented before the check, so either shut_down sees this function or this function sees
    // the exit.
    const Counted running = increment(running_host_functions);
    if (exiting) {
      throw Error{
          Cause::misuse,
          "it did not run, because the interpreter is exiting; synchronize earlier, or register "
          "the atexit handler after importing streamgauge"};
    }
    if (const auto raised = call(function.get())) throw PythonError{*raised};
  };
}

}  // namespace

WithoutGil::~WithoutGil() {
  park_if_exiting([this] { PyEval_RestoreThread(thread_); });
}

WithGil::WithGil(PyThreadState* thread) noexcept {
  park_if_exiting([thread] { PyEval_RestoreThread(thread); });
}

PyObject* call_or_park(PyObject* function, PyObject* arguments) noexcept {
  PyObject* result = nullptr;
  park_if_exiting([&] { result = PyObject_CallObject(function, arguments); });
  return result;
}

Reference make_reference(PyObject* object) {
  return {Py_NewRef(object), [](PyObject* dropped) { defer([dropped] { Py_DECREF(dropped); }); }};
}

PythonError PythonError::fetch() {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback != nullptr) PyException_SetTraceback(value, traceback);
  PythonError raised{summary_of(value), make_reference(value)};
  for (PyObject* part : {type, value, traceback}) Py_XDECREF(part);
  return raised;
}

void PythonError::restore() const {
  PyErr_SetObject(PyExceptionInstance_Class(exception.get()), exception.get());
}

void enqueue_function(const Stream& stream, PyObject* function) {
  Task task = host_function(function);
  std::optional<PythonError> raised;
  const WithoutGil released;
  auto* const outer = std::exchange(interruption, &raised);
  try {
    stream.enqueue(std::move(task));
  } catch (...) {
    interruption = outer;
    throw;
  }
  interruption = outer;
  if (raised) throw PythonError{*raised};
}

bool must_not_free() noexcept { return in_host_function || exiting; }

// NOLINTNEXTLINE(bugprone-exception-escape): destructors call it, and cannot report errors
void defer(Task task) noexcept {
  auto& [mutex, tasks, any] = deferred_tasks();
  const std::scoped_lock lock{mutex};
  if (exiting) return;
  tasks.push_back(std::move(task));
  if (any.exchange(true)) return;
  // If the interpreter's queue is full, the next synchronize or enqueue runs the deferred tasks.
  Py_AddPendingCall([](void*) { return run_deferred(), 0; }, nullptr);
}

void run_deferred() {
  auto& [mutex, tasks, any] = deferred_tasks();
  if (!any || must_not_free()) return;
  std::vector<Task> due;
  {
    const std::scoped_lock lock{mutex};
    due.swap(tasks);
    any = false;
  }
  for (auto& task : due) task();
}

void shut_down() {
  using namespace std::chrono_literals;
  run_deferred();
  {
    // The lock waits until `defer` has finished calling Python.
    const std::scoped_lock lock{deferred_tasks().mutex};
    exiting = true;
  }
  const WithoutGil released;
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  while (running_host_functions > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace streamgauge::python
