#include "bound_runtime.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <tuple>

#ifdef ORRERY_PYTHON_MPI
#include <orrery/mpi.hpp>
#endif

#include "arrays.hpp"
#include "settings/table.hpp"

namespace orrery::python {
namespace {

Cluster cluster_of(std::int64_t communicator) {
  if (communicator == BoundRuntime::no_communicator) return {};
  if (communicator == BoundRuntime::world_communicator) return mpi::world();
#ifdef ORRERY_PYTHON_MPI
  return mpi::communicator(MPI_Comm_f2c(static_cast<MPI_Fint>(communicator)));
#else
  throw UsageError{"Orrery was built without MPI"};
#endif
}

/// What it costs to keep the data, alike on all ranks.
std::size_t weight_of(const AnyHandle& handle) {
  constexpr std::size_t of_a_handle = 64 << 10;
  return of_a_handle + Untyped::reference(handle)->layout->declared_bytes();
}

}  // namespace

BoundRuntime::BoundRuntime(std::int64_t communicator, const std::vector<std::string>& settings) {
  if (const auto unknown = core::unknown_settings(settings); !unknown.empty())
    throw SettingError{"there is no setting " + unknown.front()};
  without_gil([&] {
    const Settings given = core::read_settings({}, settings);
    runtime_ = std::make_unique<Runtime>(cluster_of(communicator), given);
  });
  api::Session& session = Untyped::session(*runtime_);
  session.waits().allow_interruption(check_signals);
  engine_ = &session.flow()->engine();
}

BoundRuntime::~BoundRuntime() {
  if (!runtime_) return;
  std::ignore = runtime_.release();
  std::ignore = std::make_unique<std::vector<Data>>(std::move(shared_)).release();
}

BoundRuntime::Use::Use(BoundRuntime& bound) : bound_{bound} {
  if (!bound.runtime_) throw UsageError{"the runtime is closed"};
  Untyped::session(*bound.runtime_).progress_context().refuse_if_abandoned();
  ++bound.uses_;
}

void BoundRuntime::call(const std::function<void(Runtime&)>& body) {
  const Use runtime{*this};
  without_gil([&] { body(*runtime); });
}

void BoundRuntime::wait() {
  try {
    call([](Runtime& runtime) { runtime.wait(); });
  } catch (const TaskError&) {
    drop_unused();
    throw;
  }
  drop_unused();
}

void BoundRuntime::close(bool after_error) {
  Untyped::session(*Use{*this}).waits().refuse_inside_task("close()");
  if (uses_ != 0) throw UsageError{"the runtime cannot be closed while another call is using it"};
  std::unique_ptr<Runtime> ending = std::move(runtime_);
  without_gil([&] {
    // A runtime learns of an error by being destroyed during unwinding.
    struct Leaving {};
    try {
      const std::unique_ptr<Runtime> destroyed = std::move(ending);
      if (after_error) throw Leaving{};
    } catch (const Leaving&) {  // NOLINT(bugprone-empty-catch)
    }
  });
  shared_.clear();
  Kept::release_dropped();
}

void BoundRuntime::share_lifetime(const AnyHandle& handle) {
  const Use runtime{*this};
  if (runtime->ranks() == 1 || Untyped::session(*runtime).waits().must_not_block() ||
      !is_shared_.insert(Untyped::reference(handle).get()).second)
    return;
  shared_.emplace_back(engine_, handle);
  // A loop that never waits must not pile data up either.
  constexpr std::size_t least_weight = 64 << 20;
  weight_added_ += weight_of(handle);
  if (weight_added_ > std::max(least_weight, weight_kept_) && !Untyped::is_recording(*runtime)) drop_unused();
}

void BoundRuntime::drop_unused() {
  if (shared_.empty()) return;
  std::vector<std::uint8_t> is_used;
  is_used.reserve(shared_.size());
  for (const Data& data : shared_) is_used.push_back(Untyped::reference(*data).use_count() > 1 ? 1 : 0);
  call([&](Runtime& runtime) { runtime.all_reduce(std::span{is_used}, std::bit_or<std::uint8_t>{}); });
  std::vector<Data> before = std::exchange(shared_, {});
  weight_kept_ = weight_added_ = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    Data data = std::move(before[i]);
    if (is_used[i] == 0) {
      is_shared_.erase(Untyped::reference(*data).get());
      continue;
    }
    weight_kept_ += weight_of(*data);
    shared_.push_back(std::move(data));
  }
}

namespace {

using Use = BoundRuntime::Use;

Data adopt_array(BoundRuntime& bound, std::unique_ptr<ArrayLayout> layout, std::optional<int> owner) {
  return {bound.engine(), Untyped::adopt(*Use{bound}, std::move(layout), {.owner = owner}, caller_site())};
}

/// The memory is a `_gpu.GpuMemory`.
Data borrow_from_gpu(BoundRuntime& bound, const nb::object& memory, std::optional<int> owner) {
  const ArrayMemory shape = memory_for(nb::object{memory.attr("shape")}, nb::object{memory.attr("dtype")});
  auto* const block = std::bit_cast<std::byte*>(nb::cast<std::uintptr_t>(memory.attr("address")));
  Data data{bound.engine(), Untyped::adopt(*Use{bound}, std::make_unique<ArrayLayout>(shape, Kept{memory}),
                                           {.owner = owner, .only_owner_lends = true}, caller_site())};
  bound.call([&](Runtime& runtime) { Untyped::settle_on_device(runtime, *data, block); });
  return data;
}

/// The parts, block, sizes, halo and periodicity of an axis.
using AxisTuple = std::tuple<std::int64_t, std::int64_t, std::vector<std::int64_t>, std::int64_t, bool>;

/// Returns each part with the offset, size and halos of each axis. The axes are in NumPy's order.
nb::list split_array(BoundRuntime& bound, const Data& whole, const std::vector<AxisTuple>& axes,
                     std::vector<int> owners, bool corners) {
  const Use runtime{bound};
  Split how{.owners = std::move(owners), .corners = corners};
  for (const auto& [parts, block, sizes, halo, periodic] : axes)
    how.axes.insert(how.axes.begin(), {parts, block, sizes, halo, periodic});
  nb::list result;
  for (auto& [handle, cuts] : Untyped::split(*whole, how)) {
    nb::list places;
    for (const Cut& cut : cuts) places.insert(0, nb::make_tuple(cut.offset, cut.size, cut.before, cut.after));
    result.append(nb::make_tuple(Data{bound.engine(), std::move(handle)}, places));
  }
  if ((*whole).is_split_across_ranks()) bound.share_lifetime(*whole);
  return result;
}

void read_into(BoundRuntime& bound, const Data& data, nb::handle array) {
  const ArrayMemory target = memory_of_array(array);
  bound.call([&, site = caller_site()](Runtime& runtime) {
    runtime.broadcast(*data, site);
    Untyped::read(runtime, *data, site,
                  [&](detail::Binding source) { copy_entries(memory_of(source), target); });
  });
}

using WeakData = api::Reference::weak_type;

/// Returns once borrowed memory has the results of this rank's tasks so far, and none of them still reads it.
void settle(BoundRuntime& bound, const WeakData& weak) {
  const DroppedAtOnce<api::Reference> data{bound.engine(), weak.lock()};
  bound.call([&, site = caller_site()](Runtime& runtime) {
    core::Waits& waits = Untyped::session(runtime).waits();
    waits.refuse_inside_task("borrowing memory again");
    // Dropped data goes home by a node that has been submitted.
    if (!*data) return static_cast<void>(waits.for_all("borrow"));
    // Bringing that home is collective, and the other ranks may have dropped it.
    if (runtime.ranks() > 1 && (api::owner_of(*data) || api::is_split_across_ranks(*data)))
      throw UsageError{
          "the array is still borrowed as distributed data: call wait() before borrowing it again"};
    if (!(*data)->is_lent_by_device) return Untyped::wait_for_uses(runtime, *data, site);
    // An access on the host would leave the GPU's memory out of date.
    api::TaskFlow& flow = *Untyped::session(runtime).flow();
    flow.commit_alone(std::array{detail::Access{(*data).get(), detail::Mode::read}}, site,
                      [](core::Submission& /*submission*/) { return api::Ticket{}; });
    waits.for_all("borrow");
    if (flow.return_to_devices()) waits.for_all("borrow");
  });
}

DroppedAtOnce<Recording> record(BoundRuntime& bound, nb::handle body) {
  return {bound.engine(), Use{bound} -> record([&] { body(); })};
}

}  // namespace

void bind_runtime(nb::module_& module) {
  module.attr("NO_COMMUNICATOR") = BoundRuntime::no_communicator;
  module.attr("WORLD_COMMUNICATOR") = BoundRuntime::world_communicator;
  const nb::class_<WeakData> weak_data{module, "WeakData"};
  nb::class_<Data>{module, "Data"}
      .def("owner", [](const Data& data) { return (*data).owner(); })
      .def("weak", [](const Data& data) { return WeakData{Untyped::reference(*data)}; });
  const nb::class_<DroppedAtOnce<Recording>> recording{module, "Recording"};

  nb::class_<BoundRuntime>{module, "Runtime"}
      .def(nb::init<std::int64_t, const std::vector<std::string>&>())
      .def("wait", &BoundRuntime::wait)
      .def("close", &BoundRuntime::close)
      .def("cancel", [](BoundRuntime& bound) { *bound.is_cancelled() = true; })
      .def("is_inside_task",
           [](BoundRuntime& bound) { return Untyped::session(*Use{bound}).waits().must_not_block(); })
      .def("position",
           [](BoundRuntime& bound) {
             return nb::make_tuple(Use { bound } -> rank(), Use { bound } -> ranks());
           })
      .def("workers",
           [](BoundRuntime& bound) {
             nb::list kinds;
             for (const Worker& worker : Use { bound } -> machine().workers)
               kinds.append(std::string{to_string(worker.kind)});
             return kinds;
           })
      .def("settings",
           [](BoundRuntime& bound) {
             nb::dict values;
             for (const SettingInForce& setting : Use { bound } -> settings())
               values[setting.name.c_str()] = setting.value;
             return values;
           })
      .def("create",
           [](BoundRuntime& bound, nb::handle shape, nb::handle dtype, std::optional<int> owner) {
             return adopt_array(bound, std::make_unique<ArrayLayout>(memory_for(shape, dtype)), owner);
           })
      .def("borrow",
           [](BoundRuntime& bound, const nb::object& array, std::optional<int> owner) {
             return adopt_array(bound, std::make_unique<ArrayLayout>(memory_of_array(array), Kept{array}),
                                owner);
           })
      .def("borrow_from_gpu", borrow_from_gpu)
      .def("largest_of_ranks",
           [](BoundRuntime& bound, std::vector<double> numbers) {
             bound.call([&](Runtime& runtime) {
               runtime.all_reduce(std::span{numbers}, [](double a, double b) { return std::max(a, b); });
             });
             return numbers;
           })
      .def("settle", settle)
      .def("split", split_array)
      .def("read_into", read_into)
      .def("discard",
           [](BoundRuntime& bound, const Data& data) {
             bound.call([&, site = caller_site()](Runtime& runtime) { runtime.discard(*data, site); });
           })
      .def("migrate",
           [](BoundRuntime& bound, const Data& data, int owner) {
             bound.call([&, site = caller_site()](Runtime& runtime) { runtime.migrate(*data, owner, site); });
           })
      .def("record", record)
      .def("replay", [](BoundRuntime& bound, const DroppedAtOnce<Recording>& calls) {
        bound.call([&](Runtime& runtime) { runtime.replay(*calls); });
      });
}

}  // namespace orrery::python
