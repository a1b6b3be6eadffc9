// The filters of the dense interfaces: each is one of a few cuts of a strided array.

#include "interfaces/cuts.hpp"

using namespace orrery::starpu;

void starpu_filter_nparts_compute_chunk_size_and_offset(unsigned n, unsigned nparts, size_t elemsize,
                                                        unsigned id, unsigned ld, unsigned* chunk_size,
                                                        size_t* offset) {
  const Range range = share_of(n, id, nparts);
  if (chunk_size != nullptr) *chunk_size = static_cast<unsigned>(range.length);
  if (offset != nullptr) *offset = range.first * ld * elemsize;
}

namespace {

template <class Parent, class Child>
void apply(Cut cut, const Request& request, void* parent, void* child, starpu_data_interface_id parent_id,
           starpu_data_interface_id child_id) noexcept {
  guarded([&] {
    Arrays<1> arrays = arrays_of(parent_as<Parent>(parent, parent_id, request.name));
    cut(arrays[0], request);
    Child part{.id = child_id};
    if constexpr (!std::is_same_v<Child, starpu_ndim_interface>) {
      check_fit(arrays[0], arrays_of(part)[0].axes.size(), request);
    }
    store(arrays, part);
    *static_cast<Child*>(child) = part;
  });
}

}  // namespace

/// Defines `starpu_FROM_filter_NAME`, whose children are of the kind `to`.
#define FILTER(from, name, to, cut, axis)                                                                \
  void starpu_##from##_filter_##name(void* parent, void* child, starpu_data_filter* filter, unsigned id, \
                                     unsigned nparts) {                                                  \
    apply<starpu_##from##_interface, starpu_##to##_interface>(                                           \
        cut, {__func__, *filter, axis, id, nparts}, parent, child,                                       \
        starpu_interface_##from##_ops.interfaceid, starpu_interface_##to##_ops.interfaceid);             \
  }
#define SPLITS(kind, name, axis)        \
  FILTER(kind, name, kind, split, axis) \
  FILTER(kind, name##_shadow, kind, split_with_shadow, axis)
// NOLINTBEGIN(bugprone-macro-parentheses): it is a definition.
#define CHILD_OPS(from, verb, to)                                                                  \
  starpu_data_interface_ops* starpu_##from##_filter_##verb##_##to##_child_ops(starpu_data_filter*, \
                                                                              unsigned) {          \
    return &starpu_interface_##to##_ops;                                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

SPLITS(vector, block, 0)
FILTER(vector, list, vector, split_as_listed<uint32_t>, 0)
FILTER(vector, list_long, vector, split_as_listed<long>, 0)
FILTER(vector, divide_in_2, vector, split_in_two, 0)
FILTER(vector, pick_variable, variable, pick_slice, 0)
CHILD_OPS(vector, pick, variable)

SPLITS(matrix, block, 0)
SPLITS(matrix, vertical_block, 1)
FILTER(matrix, pick_vector_y, vector, pick_slice, 1)
FILTER(matrix, pick_variable, variable, pick_element, 0)
CHILD_OPS(matrix, pick, vector)
CHILD_OPS(matrix, pick, variable)

SPLITS(block, block, 0)
SPLITS(block, vertical_block, 1)
SPLITS(block, depth_block, 2)
FILTER(block, pick_matrix_y, matrix, pick_slice, 1)
FILTER(block, pick_matrix_z, matrix, pick_slice, 2)
FILTER(block, pick_variable, variable, pick_element, 0)
CHILD_OPS(block, pick, matrix)
CHILD_OPS(block, pick, variable)

SPLITS(tensor, block, 0)
SPLITS(tensor, vertical_block, 1)
SPLITS(tensor, depth_block, 2)
SPLITS(tensor, time_block, 3)
FILTER(tensor, pick_block_y, block, pick_slice, 1)
FILTER(tensor, pick_block_z, block, pick_slice, 2)
FILTER(tensor, pick_block_t, block, pick_slice, 3)
FILTER(tensor, pick_variable, variable, pick_element, 0)
CHILD_OPS(tensor, pick, block)
CHILD_OPS(tensor, pick, variable)

SPLITS(ndim, block, filter->filter_arg)
FILTER(ndim, pick_ndim, ndim, pick_slice, filter->filter_arg)
FILTER(ndim, pick_variable, variable, pick_element, 0)
FILTER(ndim, 1d_pick_variable, variable, pick_slice, filter->filter_arg)
FILTER(ndim, 2d_pick_vector, vector, pick_slice, filter->filter_arg)
FILTER(ndim, 3d_pick_matrix, matrix, pick_slice, filter->filter_arg)
FILTER(ndim, 4d_pick_block, block, pick_slice, filter->filter_arg)
FILTER(ndim, 5d_pick_tensor, tensor, pick_slice, filter->filter_arg)
FILTER(ndim, to_variable, variable, keep_whole, 0)
FILTER(ndim, to_vector, vector, keep_whole, 0)
FILTER(ndim, to_matrix, matrix, keep_whole, 0)
FILTER(ndim, to_block, block, keep_whole, 0)
FILTER(ndim, to_tensor, tensor, keep_whole, 0)
CHILD_OPS(ndim, pick, variable)
CHILD_OPS(ndim, pick, vector)
CHILD_OPS(ndim, pick, matrix)
CHILD_OPS(ndim, pick, block)
CHILD_OPS(ndim, pick, tensor)
CHILD_OPS(ndim, to, variable)
CHILD_OPS(ndim, to, vector)
CHILD_OPS(ndim, to, matrix)
CHILD_OPS(ndim, to, block)
CHILD_OPS(ndim, to, tensor)
