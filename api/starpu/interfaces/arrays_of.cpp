#include "interfaces/arrays_of.hpp"

#include <mutex>
#include <set>

namespace orrery::starpu {
namespace {

using Numbers = std::vector<std::uint32_t>;

/// One field of each axis, in storage that equal lists share and that is never freed. So an ndim interface
/// owns nothing, and can be copied like the others.
std::uint32_t* lasting_list(const Array& array, std::size_t Axis::* field) {
  static std::mutex mutex;
  static auto& lists = *new std::set<Numbers>;
  Numbers list;
  for (const Axis& axis : array.axes) list.push_back(static_cast<std::uint32_t>(axis.*field));
  list.push_back(0);  // Gives rank 0 an address too.
  const std::lock_guard lock{mutex};
  return const_cast<std::uint32_t*>(lists.insert(std::move(list)).first->data());
}

template <class Dense>
Arrays<1> dense(const Dense& interface, std::vector<Axis> axes) {
  Array array{{interface.ptr, interface.dev_handle, interface.offset}, interface.elemsize, std::move(axes)};
  if constexpr (requires { interface.allocsize; }) array.allocsize = interface.allocsize;
  return {std::move(array)};
}

/// The strides start with the second axis: the first has none.
template <class Dense>
void store_dense(const Array& array, Dense& interface, std::initializer_list<std::uint32_t*> lengths = {},
                 std::initializer_list<std::uint32_t*> strides = {}) {
  interface.ptr = array.start.ptr;
  interface.dev_handle = array.start.dev_handle;
  interface.offset = array.start.offset;
  interface.elemsize = array.elemsize;
  if constexpr (requires { interface.allocsize; }) interface.allocsize = array.allocated_bytes();
  for (std::size_t i = 0; std::uint32_t* length : lengths) *length = array.axes[i++].length;
  for (std::size_t i = 1; std::uint32_t* stride : strides) *stride = array.axes[i++].stride;
}

Array indices(const std::uint32_t* first, std::size_t count) {
  return {Start::at(first), sizeof *first, {{count}}};
}

template <class Compressed>
Arrays<3> compressed(const Compressed& matrix, std::vector<Axis> value_axes) {
  return {Array{Start::at(matrix.nzval), matrix.elemsize, std::move(value_axes)},
          indices(matrix.colind, matrix.nnz), indices(matrix.rowptr, std::size_t{matrix.nrow} + 1)};
}

template <class Compressed>
void store_compressed(const Arrays<3>& arrays, Compressed& matrix) {
  matrix.nzval = arrays[0].start.ptr;
  matrix.colind = arrays[1].start.as<std::uint32_t>();
  matrix.rowptr = arrays[2].start.as<std::uint32_t>();
}

}  // namespace

Arrays<0> arrays_of(const VoidInterface& /*interface*/) { return {}; }
void store(const Arrays<0>& /*arrays*/, VoidInterface& /*interface*/) {}

Arrays<1> arrays_of(const starpu_variable_interface& interface) { return dense(interface, {}); }
void store(const Arrays<1>& arrays, starpu_variable_interface& interface) {
  store_dense(arrays[0], interface);
}

Arrays<1> arrays_of(const starpu_vector_interface& interface) { return dense(interface, {{interface.nx}}); }
void store(const Arrays<1>& arrays, starpu_vector_interface& interface) {
  store_dense(arrays[0], interface, {&interface.nx});
}

Arrays<1> arrays_of(const starpu_matrix_interface& interface) {
  return dense(interface, {{interface.nx}, {interface.ny, interface.ld}});
}
void store(const Arrays<1>& arrays, starpu_matrix_interface& interface) {
  store_dense(arrays[0], interface, {&interface.nx, &interface.ny}, {&interface.ld});
}

Arrays<1> arrays_of(const starpu_block_interface& interface) {
  return dense(interface, {{interface.nx}, {interface.ny, interface.ldy}, {interface.nz, interface.ldz}});
}
void store(const Arrays<1>& arrays, starpu_block_interface& interface) {
  store_dense(arrays[0], interface, {&interface.nx, &interface.ny, &interface.nz},
              {&interface.ldy, &interface.ldz});
}

Arrays<1> arrays_of(const starpu_tensor_interface& interface) {
  return dense(interface, {{interface.nx},
                           {interface.ny, interface.ldy},
                           {interface.nz, interface.ldz},
                           {interface.nt, interface.ldt}});
}
void store(const Arrays<1>& arrays, starpu_tensor_interface& interface) {
  store_dense(arrays[0], interface, {&interface.nx, &interface.ny, &interface.nz, &interface.nt},
              {&interface.ldy, &interface.ldz, &interface.ldt});
}

Arrays<1> arrays_of(const starpu_ndim_interface& interface) {
  std::vector<Axis> axes(interface.ndim);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    axes[i] = {interface.nn[i], interface.ldn == nullptr ? 0 : interface.ldn[i]};
  }
  return dense(interface, std::move(axes));
}
void store(const Arrays<1>& arrays, starpu_ndim_interface& interface) {
  store_dense(arrays[0], interface);
  interface.ndim = arrays[0].axes.size();
  interface.nn = lasting_list(arrays[0], &Axis::length);
  interface.ldn = lasting_list(arrays[0], &Axis::stride);
}

Arrays<1> arrays_of(const starpu_multiformat_interface& interface) {
  return {Array{Start::at(interface.cpu_ptr), interface.ops->cpu_elemsize, {{interface.nx}}}};
}
void store(const Arrays<1>& arrays, starpu_multiformat_interface& interface) {
  interface.cpu_ptr = arrays[0].start.as();
}

Arrays<3> arrays_of(const starpu_csr_interface& interface) {
  return compressed(interface, {{interface.nnz}});
}
void store(const Arrays<3>& arrays, starpu_csr_interface& interface) { store_compressed(arrays, interface); }

Arrays<3> arrays_of(const starpu_bcsr_interface& interface) {
  const std::size_t block = std::size_t{interface.r} * interface.c;
  return compressed(interface, {{interface.c}, {interface.r, interface.c}, {interface.nnz, block}});
}
void store(const Arrays<3>& arrays, starpu_bcsr_interface& interface) { store_compressed(arrays, interface); }

Arrays<3> arrays_of(const starpu_coo_interface& interface) {
  return {Array{Start::at(interface.values), interface.elemsize, {{interface.n_values}}},
          indices(interface.columns, interface.n_values), indices(interface.rows, interface.n_values)};
}
void store(const Arrays<3>& arrays, starpu_coo_interface& interface) {
  interface.values = arrays[0].start.ptr;
  interface.columns = arrays[1].start.as<std::uint32_t>();
  interface.rows = arrays[2].start.as<std::uint32_t>();
}

}  // namespace orrery::starpu
