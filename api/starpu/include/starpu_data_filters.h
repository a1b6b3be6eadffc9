/* Partitions of a handle. The built-in filters are in starpu_data_filter_kinds.h. */
#ifndef ORRERY_STARPU_DATA_FILTERS_H
#define ORRERY_STARPU_DATA_FILTERS_H

#include <starpu_data_interfaces.h>
#include <stdarg.h>

#ifdef __cplusplus
extern "C" {
#endif

struct starpu_data_filter {
  void (*filter_func)(void* parent, void* child, struct starpu_data_filter* filter, unsigned index,
                      unsigned count);
  unsigned nchildren;
  unsigned (*get_nchildren)(struct starpu_data_filter* filter, starpu_data_handle_t parent);
  struct starpu_data_interface_ops* (*get_child_ops)(struct starpu_data_filter* filter, unsigned index);
  unsigned filter_arg;
  void* filter_arg_ptr;
};

/* Parts are always gathered in main memory, whatever `node` says. */
void starpu_data_partition(starpu_data_handle_t parent, struct starpu_data_filter* filter);
void starpu_data_unpartition(starpu_data_handle_t parent, unsigned node);
void starpu_data_map_filters(starpu_data_handle_t root, unsigned count, ...);
void starpu_data_vmap_filters(starpu_data_handle_t root, unsigned count, va_list filters);
void starpu_data_map_filters_array(starpu_data_handle_t root, int count, struct starpu_data_filter* filters);
void starpu_data_map_filters_parray(starpu_data_handle_t root, int count,
                                    struct starpu_data_filter** filters);
int starpu_data_get_nb_children(starpu_data_handle_t parent);
starpu_data_handle_t starpu_data_get_child(starpu_data_handle_t parent, unsigned index);
starpu_data_handle_t starpu_data_get_sub_data(starpu_data_handle_t root, unsigned depth, ...);
starpu_data_handle_t starpu_data_vget_sub_data(starpu_data_handle_t root, unsigned depth, va_list indexes);

void starpu_data_partition_plan(starpu_data_handle_t parent, struct starpu_data_filter* filter,
                                starpu_data_handle_t* children);

#define ORRERY_PLAN starpu_data_handle_t parent, unsigned count, starpu_data_handle_t *children
void starpu_data_partition_submit(ORRERY_PLAN);
void starpu_data_partition_submit_sequential_consistency(ORRERY_PLAN, int sequential);
void starpu_data_partition_readonly_submit(ORRERY_PLAN);
void starpu_data_partition_readonly_submit_sequential_consistency(ORRERY_PLAN, int sequential);
void starpu_data_partition_readwrite_upgrade_submit(ORRERY_PLAN);
void starpu_data_partition_readonly_downgrade_submit(ORRERY_PLAN);
void starpu_data_unpartition_submit(ORRERY_PLAN, int node);
void starpu_data_unpartition_submit_sequential_consistency(ORRERY_PLAN, int node, int sequential);
void starpu_data_unpartition_submit_sequential_consistency_cb(ORRERY_PLAN, int node, int sequential,
                                                              void (*callback)(void*), void* argument);
void starpu_data_unpartition_readonly_submit(ORRERY_PLAN, int node);
void starpu_data_partition_clean(ORRERY_PLAN);
void starpu_data_partition_clean_node(ORRERY_PLAN, int node);
#undef ORRERY_PLAN
void starpu_data_unpartition_submit_r(starpu_data_handle_t parent, int node);

#ifdef __cplusplus
}
#endif

#include <starpu_data_filter_kinds.h>

#endif
