#include <orrery/starpu.hpp>

#include <fmt/format.h>

#include <typeinfo>

#include "data/access.hpp"
#include "flow/references.hpp"

namespace orrery::starpu {
namespace {

struct CxxRuntime {
  Runtime runtime{session()};
};

std::unique_ptr<Handle> make_guest(const Sharing::Dense& dense) {
  if (std::max({dense.rows, dense.cols, dense.ld}) > UINT32_MAX)
    throw UsageError{"a StarPU handle cannot have more than 2^32 - 1 rows or columns"};
  const auto home = reinterpret_cast<std::uintptr_t>(dense.home);
  const auto rows = static_cast<std::uint32_t>(dense.rows);
  const auto cols = static_cast<std::uint32_t>(dense.cols);
  const std::size_t element = dense.element_bytes;
  const auto make = [&](starpu_data_interface_ops& ops, auto description) {
    return std::make_unique<Handle>(ops, home != 0 ? STARPU_MAIN_RAM : -1, &description);
  };
  if (dense.axes == 0)
    return make(starpu_interface_variable_ops,
                starpu_variable_interface{STARPU_VARIABLE_INTERFACE_ID, home, home, 0, element});
  if (dense.axes == 1) {
    return make(starpu_interface_vector_ops, starpu_vector_interface{STARPU_VECTOR_INTERFACE_ID, home, home,
                                                                     0, rows, element, 0, rows * element});
  }
  return make(starpu_interface_matrix_ops,
              starpu_matrix_interface{STARPU_MATRIX_INTERFACE_ID, home, home, 0, rows, cols,
                                      static_cast<std::uint32_t>(dense.ld), element, element * rows * cols});
}

}  // namespace

Runtime& Sharing::runtime() {
  if (running() == nullptr) throw UsageError{"starpu_init must be called first"};
  instance().has_cxx_runtime = true;
  return part<CxxRuntime>().runtime;
}

Sharing::Dense Sharing::describe(starpu_data_handle_t handle, const Dense& expected) {
  if (handle == nullptr) throw UsageError{"the StarPU handle is null"};
  const InterfaceLayout::Description description = handle->description();
  const void* fields = description.data();
  Dense dense{-1};
  if (&handle->ops() == &starpu_interface_variable_ops) {
    dense = {0, STARPU_VARIABLE_GET_ELEMSIZE(fields)};
  } else if (&handle->ops() == &starpu_interface_vector_ops) {
    dense = {1, STARPU_VECTOR_GET_ELEMSIZE(fields), nullptr, STARPU_VECTOR_GET_NX(fields)};
  } else if (&handle->ops() == &starpu_interface_matrix_ops) {
    dense = {2, STARPU_MATRIX_GET_ELEMSIZE(fields), nullptr, STARPU_MATRIX_GET_NX(fields),
             STARPU_MATRIX_GET_NY(fields)};
  }
  if (handle->owns_home())
    throw UsageError{"a StarPU handle that has had a buffer registered cannot be shared"};
  if (dense.axes != expected.axes || dense.element_bytes != expected.element_bytes) {
    throw UsageError{fmt::format("the StarPU handle is not a {} with elements of {} bytes",
                                 std::array{"variable", "vector", "matrix"}.at(expected.axes),
                                 expected.element_bytes)};
  }
  if (handle->home() != Handle::Home::callers) return dense;
  dense.home = starpu_data_handle_to_pointer(handle, STARPU_MAIN_RAM);
  if (dense.axes == 2) dense.ld = STARPU_MATRIX_GET_LD(fields);
  return dense;
}

void Sharing::adopt(AnyHandle& result, starpu_data_handle_t handle,
                    std::unique_ptr<detail::TypedLayout> layout) {
  const std::scoped_lock lock{registry().mutex};
  core::Datum& datum = datum_of(handle);
  if (auto* registration = dynamic_cast<SharedRegistration*>(datum.extension.get())) registration->share();
  const detail::Layout& wanted = *layout;
  if (const detail::Layout* known = datum.layout->as(detail::FrontEnd::cxx)) {
    if (typeid(*known) != typeid(wanted))
      throw UsageError{"the C++ API already knows this data by another type"};
  } else {
    api::add_guest_layout(flow(), datum, std::move(layout));
  }
  result.datum_ = handle->is_guest ? handle->reference : api::refer_to_foreign(datum);
}

starpu_data_handle_t Sharing::lend(const AnyHandle& handle, const Dense& dense) {
  core::Datum& datum = flow().checked(handle.datum_.get());
  const std::scoped_lock lock{registry().mutex};
  if (datum.is_foreign) return handle_of(datum);
  if (!datum.guest_layout) api::add_guest_layout(flow(), datum, make_guest(dense));
  Handle& guest = *handle_of(datum);
  if (guest.reference) return &guest;
  guest.reference = handle.datum_;
  guest.is_guest = guest.is_initialised = true;
  return &enrol(guest);
}

detail::Binding Sharing::home_of(const AnyHandle& handle) { return {&handle.layout(), nullptr}; }

}  // namespace orrery::starpu
