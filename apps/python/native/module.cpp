// The extension `orrery._native`. The package's Python modules check the arguments, and are its only callers.

#include <nanobind/stl/string.h>

#include <orrery/checkpoint.hpp>
#include <orrery/io.hpp>

#include "bound_runtime.hpp"

namespace orrery::python {
namespace {

/// Messages may quote file names and files, which need not be Unicode.
nb::object text_of(const std::string& message) {
  return nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
}

void raise(const nb::object& exception) { PyErr_SetObject(exception.type().ptr(), exception.ptr()); }

void raise(const char* type, const Error& error) {
  raise(package_function("orrery._errors", type)(text_of(error.what())));
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const TaskError& error) {
    const Failure& failure = error.failure();
    const bool is_numerical = linalg::failed_minor(error) || linalg::failed_pivot(error);
    raise(package_function("orrery._errors", "from_failure")(text_of(failure.codelet), text_of(failure.file),
                                                             failure.line, failure.rank,
                                                             text_of(failure.cause), is_numerical));
  } catch (const UsageError& error) {
    raise("UsageError", error);
  } catch (const SettingError& error) {
    raise("SettingError", error);
  } catch (const io::InputError& error) {
    raise("InputError", error);
  } catch (const CheckpointError& error) {
    raise("CheckpointError", error);
  } catch (const Error& error) {
    raise("Error", error);
  }
}

}  // namespace
}  // namespace orrery::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace orrery::python;
  // Handles may outlive the interpreter, as those in a daemon thread do.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_in_python);
  module.attr("VERSION") = ORRERY_VERSION;
  module.def("end_callbacks", end_callbacks);
  bind_runtime(module);
  bind_tasks(module);
  bind_dlpack(module);
  bind_matrices(module);
  bind_checkpoints(module);
}
