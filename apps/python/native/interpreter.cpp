#include "interpreter.hpp"

#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <exception>
#include <thread>
#include <utility>

#include <orrery/error.hpp>

#include "lasting_names.hpp"

namespace orrery::python {
namespace {

// A thread that asks for the GIL while the interpreter is being finalised is killed, in the middle of
// whatever C++ it runs. So each such thread first takes a pass, and the exit waits for those that are out.
std::atomic<bool> is_ending = false;
std::atomic<int> passes = 0;
thread_local int own_passes = 0;
thread_local bool is_ending_thread = false;

bool take_pass() {
  ++passes;
  if (is_ending && own_passes == 0 && !is_ending_thread) {
    --passes;
    return false;
  }
  ++own_passes;
  return true;
}

void return_pass() {
  --own_passes;
  --passes;
}

[[maybe_unused]] const int forgets_other_threads_in_child =
    pthread_atfork(nullptr, nullptr, [] { passes = own_passes; });

/// Without it, each kernel would make and destroy a thread state, and lose its `threading.local` values.
class LastingThreadState {
 public:
  LastingThreadState() {
    if (PyGILState_GetThisThreadState() != nullptr) return;
    PyGILState_Ensure();
    state_ = PyEval_SaveThread();
  }
  LastingThreadState(const LastingThreadState&) = delete;
  LastingThreadState& operator=(const LastingThreadState&) = delete;
  ~LastingThreadState() {
    // Library code that calls `exit` from a kernel still has its pass.
    if (state_ == nullptr || own_passes != 0 || !take_pass()) return;
    PyEval_RestoreThread(state_);
    PyGILState_Release(PyGILState_UNLOCKED);
    return_pass();
  }

 private:
  PyThreadState* state_ = nullptr;
};

/// What a signal's handler has raised. It travels apart from the exception that ends the wait, which the
/// libraries may catch and convert.
thread_local std::exception_ptr interruption;

}  // namespace

WithGil::WithGil() {
  if (!take_pass()) throw Error{"the Python interpreter is exiting"};
  thread_local const LastingThreadState lasting;
  state_ = PyGILState_Ensure();
}

WithGil::~WithGil() {
  PyGILState_Release(state_);
  return_pass();
}

void without_gil(const std::function<void()>& body) {
  std::exception_ptr failure;
  PyThreadState* state = PyEval_SaveThread();
  try {
    body();
  } catch (...) {
    failure = std::current_exception();
  }
  // A daemon thread has nothing to return to.
  while (!take_pass()) pause();
  PyEval_RestoreThread(state);
  return_pass();
  if (interruption) failure = std::exchange(interruption, nullptr);
  Kept::release_dropped();
  if (failure) std::rethrow_exception(failure);
}

void check_signals() {
  if (!interruption) {
    const WithGil gil;
    if (PyErr_CheckSignals() == 0) return;
    interruption = std::make_exception_ptr(nb::python_error{});
  }
  throw Error{"a signal has interrupted the wait"};
}

void end_callbacks() {
  is_ending_thread = true;
  is_ending = true;
  while (passes != own_passes) {
    without_gil([] { std::this_thread::sleep_for(std::chrono::milliseconds{1}); });
    if (PyErr_CheckSignals() != 0) throw nb::python_error{};
  }
}

bool is_interpreter_ending() { return is_ending; }

std::atomic<Kept::Entry*> Kept::dropped = nullptr;

// It takes no lock, which a forked child might find held.
void Kept::Drop::operator()(Entry* entry) const {
  entry->next = dropped.load();
  while (!dropped.compare_exchange_weak(entry->next, entry)) {
  }
}

void Kept::release_dropped() {
  // A finaliser may drop more.
  while (dropped.load(std::memory_order_relaxed) != nullptr) {
    for (Entry* next = dropped.exchange(nullptr); next != nullptr;) {
      const std::unique_ptr<Entry> entry{std::exchange(next, next->next)};
      Py_DECREF(entry->object);
    }
  }
}

std::source_location caller_site() {
  // Not an object, whose destructor would run after the interpreter's end.
  static PyObject* const package_key = PyUnicode_InternFromString("__package__");
  nb::object frame = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  while (frame.is_valid()) {
    auto* const raw = reinterpret_cast<PyFrameObject*>(frame.ptr());
    PyObject* package = PyDict_GetItem(nb::steal(PyFrame_GetGlobals(raw)).ptr(), package_key);
    if (package == nullptr || PyUnicode_Check(package) == 0 ||
        PyUnicode_CompareWithASCIIString(package, "orrery") != 0) {
      PyCodeObject* code = PyFrame_GetCode(raw);
      const nb::object owned = nb::steal(reinterpret_cast<PyObject*>(code));
      const char* path = PyUnicode_AsUTF8(code->co_filename);
      // A name that is not Unicode only costs the messages their line.
      if (path == nullptr) PyErr_Clear();
      return api::site_at(path, PyFrame_GetLineNumber(raw));
    }
    frame = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetBack(raw)));
  }
  return {};
}

}  // namespace orrery::python
