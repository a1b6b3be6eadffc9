// The filters of the compressed sparse interfaces.

#include "interfaces/cuts.hpp"

using namespace orrery::starpu;

namespace {

/// The child keeps the parent's row pointers, and its `firstentry` makes up for the entries before it.
template <class Compressed>
void split_rows(const Compressed& whole, void* child, unsigned id, unsigned nparts) noexcept {
  if (whole.ram_rowptr == nullptr)
    fail("a sparse matrix cannot be split before it has row pointers on the host");
  const Range rows = share_of(whole.nrow, id, nparts);
  Compressed part = whole;
  part.nrow = static_cast<uint32_t>(rows.length);
  part.firstentry = whole.ram_rowptr[rows.first];
  part.nnz = whole.ram_rowptr[rows.first + rows.length] - part.firstentry;
  const std::size_t skipped = part.firstentry - whole.firstentry;
  part.ram_rowptr += rows.first;
  if (part.ram_colind != nullptr) part.ram_colind += skipped;
  guarded([&] {
    Arrays<3> arrays = arrays_of(whole);
    auto& [values, columns, row_starts] = arrays;
    values.narrow(values.axes.size() - 1, skipped, part.nnz);
    columns.narrow(0, skipped, part.nnz);
    row_starts.narrow(0, rows.first, rows.length + 1);
    store(arrays, part);
  });
  *static_cast<Compressed*>(child) = part;
}

}  // namespace

void starpu_csr_filter_vertical_block(void* parent, void* child, starpu_data_filter* /*filter*/, unsigned id,
                                      unsigned nparts) {
  split_rows(parent_as<starpu_csr_interface>(parent, STARPU_CSR_INTERFACE_ID, __func__), child, id, nparts);
}

void starpu_bcsr_filter_vertical_block(void* parent, void* child, starpu_data_filter* /*filter*/, unsigned id,
                                       unsigned nparts) {
  split_rows(parent_as<starpu_bcsr_interface>(parent, STARPU_BCSR_INTERFACE_ID, __func__), child, id, nparts);
}

void starpu_bcsr_filter_canonical_block(void* parent, void* child, starpu_data_filter* /*filter*/,
                                        unsigned id, unsigned /*nparts*/) {
  const auto& whole = parent_as<starpu_bcsr_interface>(parent, STARPU_BCSR_INTERFACE_ID, __func__);
  guarded([&] {
    if (id >= whole.nnz)
      fail("a matrix of " + std::to_string(whole.nnz) + " blocks has no block " + std::to_string(id));
    Array values = arrays_of(whole)[0];
    values.pick(2, id);
    starpu_matrix_interface block{.id = STARPU_MATRIX_INTERFACE_ID};
    store({values}, block);
    *static_cast<starpu_matrix_interface*>(child) = block;
  });
}

unsigned starpu_bcsr_filter_canonical_block_get_nchildren(starpu_data_filter* /*filter*/,
                                                          starpu_data_handle_t handle) {
  return starpu_bcsr_get_nnz(handle);
}

starpu_data_interface_ops* starpu_bcsr_filter_canonical_block_child_ops(starpu_data_filter* /*filter*/,
                                                                        unsigned /*id*/) {
  return &starpu_interface_matrix_ops;
}
