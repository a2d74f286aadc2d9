// Handles the global interpreter lock (GIL) and the interpreter's exit.
//
// A Python host function needs the GIL, and its stream is stalled until it gets the GIL. So no
// thread may hold the GIL during a call that can wait for a stream. On CUDA that is nearly every
// call: a launch waits for room in the queue, and freeing memory waits for the whole device.
#pragma once

#include <Python.h>
#include <streamgauge/stream.h>
#include <streamgauge/task.h>

#include <atomic>
#include <memory>
#include <stdexcept>

namespace streamgauge::python {

// Releases the GIL for a scope. Unlike pybind11's gil_scoped_release, it does not abort the process
// if a daemon thread leaves the scope while the interpreter is exiting.
class WithoutGil {
 public:
  WithoutGil() noexcept : thread_{PyEval_SaveThread()} {}
  ~WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

 private:
  PyThreadState* thread_;
};

// Reacquires the GIL for a scope inside a WithoutGil. It is also safe while the interpreter is
// exiting. `thread` is the result of PyThreadState_Get on this thread.
class WithGil {
 public:
  explicit WithGil(PyThreadState* thread) noexcept;
  ~WithGil() { PyEval_SaveThread(); }
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
};

// Use this instead of PyObject_CallObject to call the user's code. If the interpreter exits during
// the call, the thread is parked here, so that the callers' destructors never run without the GIL.
PyObject* call_or_park(PyObject* function, PyObject* arguments = nullptr) noexcept;

// The number of Python host functions that are enqueued and have not returned. It is only
// incremented with the GIL held.
inline std::atomic<int> pending_host_functions{0};

// Makes a call that normally does not block. It releases the GIL only if a pending host function
// may need it.
template <class Call>
auto short_call(Call call) {
  if (pending_host_functions == 0) return call();
  const WithoutGil released;
  return call();
}

// A reference to a Python object that any thread may drop without the GIL. The object itself is
// released later by `run_deferred`, because its destructor may call CUDA, which a host function
// must not do.
using Reference = std::shared_ptr<PyObject>;
Reference make_reference(PyObject* object);

// Carries a Python exception through the runtime. Any thread may read, copy and destroy it.
struct PythonError : std::runtime_error {
  PythonError(const std::string& summary, Reference exception)
      : std::runtime_error{summary}, exception{std::move(exception)} {}
  // Takes this thread's current Python exception.
  static PythonError fetch();
  // Makes it the thread's current Python exception again.
  void restore() const;

  Reference exception;
};

// Enqueues a task that calls `function`, and that fails with PythonError if the function raises. If
// the function runs during this call and raises something that is not an Exception, such as
// KeyboardInterrupt, this call throws it instead.
void enqueue_function(const Stream& stream, PyObject* function);

// Whether this thread is inside a Python host function, or the interpreter is exiting.
bool must_not_free() noexcept;

// Schedules `task` to run soon, with the GIL and outside any host function. The task is dropped if
// the interpreter is exiting. The caller does not need the GIL.
void defer(Task task) noexcept;
// Runs the deferred tasks now.
void run_deferred();

// Call this when the interpreter exits. Host functions that have not started fail without running.
// Running ones get one second to return, and are then abandoned like daemon threads.
void shut_down();

// The deleter for a bound class whose destructor calls a back end. The garbage collector can run
// that destructor anywhere, including inside a host function.
struct Dispose {
  template <class T>
  void operator()(T* object) const noexcept {
    if (must_not_free()) return defer([object] { Dispose{}(object); });
    short_call([object] { delete object; });
  }
};
template <class T>
using Holder = std::unique_ptr<T, Dispose>;

}  // namespace streamgauge::python
