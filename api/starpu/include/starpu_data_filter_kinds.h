/* The built-in filters. Where the number of parts does not divide a length, the first parts are one longer.
 */

#ifndef ORRERY_STARPU_DATA_FILTER_KINDS_H
#define ORRERY_STARPU_DATA_FILTER_KINDS_H

#include <starpu_data.h>

#ifdef __cplusplus
extern "C" {
#endif

struct starpu_data_filter;
struct starpu_data_interface_ops;

typedef void orrery_starpu_filter(void* parent, void* child, struct starpu_data_filter* filter, unsigned id,
                                  unsigned nparts);
typedef struct starpu_data_interface_ops* orrery_starpu_child_ops(struct starpu_data_filter* filter,
                                                                  unsigned id);

void starpu_filter_nparts_compute_chunk_size_and_offset(unsigned n, unsigned nparts, size_t elemsize,
                                                        unsigned id, unsigned ld, unsigned* chunk_size,
                                                        size_t* offset);

orrery_starpu_filter starpu_vector_filter_block, starpu_vector_filter_block_shadow, starpu_vector_filter_list,
    starpu_vector_filter_list_long, starpu_vector_filter_pick_variable;
/* The first part has `filter_arg` elements, or half of them all if that is 0. */
orrery_starpu_filter starpu_vector_filter_divide_in_2;
orrery_starpu_child_ops starpu_vector_filter_pick_variable_child_ops;

orrery_starpu_filter starpu_matrix_filter_block, starpu_matrix_filter_block_shadow,
    starpu_matrix_filter_vertical_block, starpu_matrix_filter_vertical_block_shadow,
    starpu_matrix_filter_pick_vector_y, starpu_matrix_filter_pick_variable;
orrery_starpu_child_ops starpu_matrix_filter_pick_vector_child_ops,
    starpu_matrix_filter_pick_variable_child_ops;

orrery_starpu_filter starpu_block_filter_block, starpu_block_filter_block_shadow,
    starpu_block_filter_vertical_block, starpu_block_filter_vertical_block_shadow,
    starpu_block_filter_depth_block, starpu_block_filter_depth_block_shadow,
    starpu_block_filter_pick_matrix_y, starpu_block_filter_pick_matrix_z, starpu_block_filter_pick_variable;
orrery_starpu_child_ops starpu_block_filter_pick_matrix_child_ops,
    starpu_block_filter_pick_variable_child_ops;

orrery_starpu_filter starpu_tensor_filter_block, starpu_tensor_filter_block_shadow,
    starpu_tensor_filter_vertical_block, starpu_tensor_filter_vertical_block_shadow,
    starpu_tensor_filter_depth_block, starpu_tensor_filter_depth_block_shadow,
    starpu_tensor_filter_time_block, starpu_tensor_filter_time_block_shadow,
    starpu_tensor_filter_pick_block_y, starpu_tensor_filter_pick_block_z, starpu_tensor_filter_pick_block_t,
    starpu_tensor_filter_pick_variable;
orrery_starpu_child_ops starpu_tensor_filter_pick_block_child_ops,
    starpu_tensor_filter_pick_variable_child_ops;

orrery_starpu_filter starpu_ndim_filter_block, starpu_ndim_filter_block_shadow, starpu_ndim_filter_pick_ndim,
    starpu_ndim_filter_pick_variable, starpu_ndim_filter_1d_pick_variable, starpu_ndim_filter_2d_pick_vector,
    starpu_ndim_filter_3d_pick_matrix, starpu_ndim_filter_4d_pick_block, starpu_ndim_filter_5d_pick_tensor;
orrery_starpu_child_ops starpu_ndim_filter_pick_variable_child_ops, starpu_ndim_filter_pick_vector_child_ops,
    starpu_ndim_filter_pick_matrix_child_ops, starpu_ndim_filter_pick_block_child_ops,
    starpu_ndim_filter_pick_tensor_child_ops;
orrery_starpu_filter starpu_ndim_filter_to_variable, starpu_ndim_filter_to_vector,
    starpu_ndim_filter_to_matrix, starpu_ndim_filter_to_block, starpu_ndim_filter_to_tensor;
orrery_starpu_child_ops starpu_ndim_filter_to_variable_child_ops, starpu_ndim_filter_to_vector_child_ops,
    starpu_ndim_filter_to_matrix_child_ops, starpu_ndim_filter_to_block_child_ops,
    starpu_ndim_filter_to_tensor_child_ops;

orrery_starpu_filter starpu_csr_filter_vertical_block;
orrery_starpu_filter starpu_bcsr_filter_vertical_block, starpu_bcsr_filter_canonical_block;
orrery_starpu_child_ops starpu_bcsr_filter_canonical_block_child_ops;
unsigned starpu_bcsr_filter_canonical_block_get_nchildren(struct starpu_data_filter* filter,
                                                          starpu_data_handle_t handle);

#ifdef __cplusplus
}
#endif

#endif
