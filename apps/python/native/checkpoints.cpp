#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <orrery/checkpoint.hpp>

#include "bound_matrix.hpp"

namespace orrery::python {
namespace {

/// Python closes it before its runtime, and calls it from one thread at a time.
struct BoundCheckpoints {
  BoundCheckpoints(BoundRuntime& bound, const nb::bytes& folder, const std::string& problem)
      : runtime{bound} {
    bound.call([&, name = std::string{folder.c_str(), folder.size()}](Runtime& open) {
      checkpoints = std::make_unique<Checkpoints>(open, name, problem);
    });
  }
  BoundCheckpoints(const BoundCheckpoints&) = delete;
  BoundCheckpoints& operator=(const BoundCheckpoints&) = delete;
  /// One that is still open is left to the process's exit, as its runtime is.
  ~BoundCheckpoints() { std::ignore = checkpoints.release(); }

  void call(const std::function<void(Checkpoints&, Runtime::Site)>& body) {
    if (!checkpoints) throw UsageError{"the checkpoints are closed"};
    runtime.call([&, site = caller_site()](Runtime& /*open*/) { body(*checkpoints, site); });
  }

  BoundRuntime& runtime;
  std::unique_ptr<Checkpoints> checkpoints;
};

/// Each entry is a name, a handle or a whole matrix, and the name of its dtype.
DataSet data_set_of(const nb::list& entries) {
  DataSet set;
  for (const nb::handle entry : entries) {
    const auto name = nb::cast<std::string>(entry[0]);
    if (nb::isinstance<Data>(entry[1])) {
      set.add({name, *nb::cast<const Data&>(entry[1]), nb::cast<std::string>(entry[2])});
    } else {
      nb::cast<const BoundMatrix&>(entry[1]).visit(
          [&](const auto& A) { set.add(name, A.matrix(), Tiles::all); });
    }
  }
  return set;
}

}  // namespace

void bind_checkpoints(nb::module_& module) {
  nb::class_<BoundCheckpoints>{module, "Checkpoints"}
      .def(nb::init<BoundRuntime&, const nb::bytes&, const std::string&>(), nb::keep_alive<1, 2>())
      .def("save",
           [](BoundCheckpoints& self, const nb::list& entries, const std::string& state) {
             const DataSet set = data_set_of(entries);
             self.call(
                 [&](Checkpoints& checkpoints, Runtime::Site site) { checkpoints.save(set, state, site); });
           })
      .def("restore",
           [](BoundCheckpoints& self, const nb::list& entries) {
             const DataSet set = data_set_of(entries);
             std::optional<std::string> state;
             self.call([&](Checkpoints& checkpoints, Runtime::Site site) {
               if (const auto restored = checkpoints.restore(set, site)) state = restored->state;
             });
             return state;
           })
      .def("finish",
           [](BoundCheckpoints& self) {
             bool has_failed = false;
             self.call([&](Checkpoints& checkpoints, Runtime::Site /*site*/) {
               has_failed = checkpoints.finish() == Checkpoints::Status::failed;
             });
             return !has_failed;
           })
      .def("close", [](BoundCheckpoints& self) {
        std::unique_ptr<Checkpoints> ending = std::move(self.checkpoints);
        without_gil([&] { ending.reset(); });
      });
}

}  // namespace orrery::python
