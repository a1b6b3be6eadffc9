// How Orrery's threads and the interpreter keep out of each other's way.
//
// A thread gives up the GIL before it blocks in Orrery, since the kernel that it waits for may need the GIL.
// No destructor takes the GIL, since Orrery runs destructors on any thread, even after the interpreter's end.
#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <functional>
#include <memory>
#include <source_location>

namespace orrery::python {

namespace nb = nanobind;

/// Holds the GIL, on any thread. Throws Error once the interpreter has begun to end.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil();

 private:
  PyGILState_STATE state_;
};

/// Calls `body` without the GIL. If a signal's handler raises during one of its waits, so does this call.
void without_gil(const std::function<void()>& body);
/// For `Waits::allow_interruption`.
void check_signals();

/// Lets the threads that run Python for Orrery finish, and admits no more. Call it as the interpreter exits.
void end_callbacks();
bool is_interpreter_ending();

/// A reference to a Python object that may be dropped without the GIL. The object then lives until the next
/// `release_dropped`.
class Kept {
 public:
  Kept() = default;
  explicit Kept(nb::object object) : entry_{new Entry{object.release().ptr(), nullptr}} {}

  nb::handle get() const { return entry_->object; }
  /// With the GIL. It may run any finaliser.
  static void release_dropped();

 private:
  struct Entry {
    PyObject* object;
    Entry* next;
  };
  struct Drop {
    void operator()(Entry* entry) const;
  };
  static std::atomic<Entry*> dropped;

  std::unique_ptr<Entry, Drop> entry_;
};

/// The innermost line of Python outside this package.
std::source_location caller_site();

/// A function of one of the package's Python modules.
inline nb::object package_function(const char* module, const char* name) {
  return nb::module_::import_(module).attr(name);
}

}  // namespace orrery::python
