/* Performance models. They are kept in Orrery's store, which `orrery models` shows. Times are microseconds.
 */
#ifndef ORRERY_STARPU_PERFMODEL_H
#define ORRERY_STARPU_PERFMODEL_H

#include <starpu_worker.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

struct starpu_task;

struct starpu_perfmodel_device {
  enum starpu_worker_archtype type;
  int devid;
  int ncores;
};

struct starpu_perfmodel_arch {
  int ndevices;
  struct starpu_perfmodel_device* devices;
};

typedef double (*starpu_perfmodel_per_arch_cost_function)(struct starpu_task*, struct starpu_perfmodel_arch*,
                                                          unsigned implementation);
typedef size_t (*starpu_perfmodel_per_arch_size_base)(struct starpu_task*, struct starpu_perfmodel_arch*,
                                                      unsigned implementation);

struct starpu_perfmodel_per_arch {
  starpu_perfmodel_per_arch_cost_function cost_function;
  starpu_perfmodel_per_arch_size_base size_base;
};

#define starpu_per_arch_perfmodel starpu_perfmodel_per_arch

enum starpu_perfmodel_type {
  STARPU_PERFMODEL_INVALID,
  STARPU_PER_WORKER,
  STARPU_PER_ARCH,
  STARPU_COMMON,
  STARPU_HISTORY_BASED = 4,
  STARPU_REGRESSION_BASED = 5,
  STARPU_NL_REGRESSION_BASED = 6,
  STARPU_MULTIPLE_REGRESSION_BASED = 7
};

typedef struct orrery_starpu_model_state* starpu_perfmodel_state_t;

struct starpu_perfmodel {
  enum starpu_perfmodel_type type;
  double (*cost_function)(struct starpu_task*, unsigned implementation);
  starpu_perfmodel_per_arch_cost_function arch_cost_function;
  double (*worker_cost_function)(struct starpu_task*, unsigned worker, unsigned implementation);
  size_t (*size_base)(struct starpu_task*, unsigned implementation);
  uint32_t (*footprint)(struct starpu_task*);
  const char* symbol;
  char* path;
  unsigned is_loaded;
  unsigned benchmarking;
  unsigned is_init;
  void (*parameters)(struct starpu_task*, double* values);
  const char** parameters_names;
  unsigned nparameters;
  unsigned** combinations;
  unsigned ncombinations;
  starpu_perfmodel_state_t state;
};

extern struct starpu_perfmodel starpu_perfmodel_nop;

void starpu_perfmodel_init(struct starpu_perfmodel* model);
int starpu_perfmodel_deinit(struct starpu_perfmodel* model);

/* After the fixed arguments come a type, an id and a number of cores for each device, and then -1. */
struct starpu_perfmodel_per_arch* starpu_perfmodel_get_model_per_devices(struct starpu_perfmodel* model,
                                                                         int implementation, ...);
int starpu_perfmodel_set_per_devices_cost_function(struct starpu_perfmodel* model, int implementation,
                                                   starpu_perfmodel_per_arch_cost_function cost, ...);
int starpu_perfmodel_set_per_devices_size_base(struct starpu_perfmodel* model, int implementation,
                                               starpu_perfmodel_per_arch_size_base size, ...);
struct starpu_perfmodel_per_arch* starpu_perfmodel_get_model_per_arch(struct starpu_perfmodel* model,
                                                                      struct starpu_perfmodel_arch* arch,
                                                                      unsigned implementation);

struct starpu_perfmodel_arch* starpu_worker_get_perf_archtype(int worker, unsigned context);
int starpu_perfmodel_get_narch_combs(void);
int starpu_perfmodel_arch_comb_add(int count, struct starpu_perfmodel_device* devices);
int starpu_perfmodel_arch_comb_get(int count, struct starpu_perfmodel_device* devices);
struct starpu_perfmodel_arch* starpu_perfmodel_arch_comb_fetch(int combination);
orrery_starpu_name starpu_perfmodel_get_archtype_name(enum starpu_worker_archtype type);
void starpu_perfmodel_get_arch_name(struct starpu_perfmodel_arch* arch, char* name, size_t room,
                                    unsigned implementation);

void starpu_perfmodel_update_history(struct starpu_perfmodel* model, struct starpu_task* task,
                                     struct starpu_perfmodel_arch* arch, unsigned worker,
                                     unsigned implementation, double measured);
void starpu_perfmodel_update_history_n(struct starpu_perfmodel* model, struct starpu_task* task,
                                       struct starpu_perfmodel_arch* arch, unsigned worker,
                                       unsigned implementation, double average, unsigned count);
double starpu_perfmodel_history_based_expected_perf(struct starpu_perfmodel* model,
                                                    struct starpu_perfmodel_arch* arch, uint32_t footprint);

/* The store needs no setting up or freeing: these two are hints. */
void starpu_perfmodel_initialize(void);
void starpu_perfmodel_free_sampling(void);

int starpu_perfmodel_load_symbol(const char* symbol, struct starpu_perfmodel* model);
int starpu_perfmodel_load_file(const char* path, struct starpu_perfmodel* model);
int starpu_perfmodel_unload_model(struct starpu_perfmodel* model);
/* The file is in Orrery's format, and the next run that measures the model replaces it with another. */
void starpu_perfmodel_get_model_path(const char* symbol, char* path, size_t room);

void starpu_perfmodel_directory(FILE* output);
int starpu_perfmodel_list(FILE* output);
int starpu_perfmodel_list_combs(FILE* output, struct starpu_perfmodel* model);
void starpu_perfmodel_dump_xml(FILE* output, struct starpu_perfmodel* model);

double starpu_transfer_bandwidth(unsigned from_node, unsigned to_node);
double starpu_transfer_latency(unsigned from_node, unsigned to_node);
double starpu_transfer_predict(unsigned from_node, unsigned to_node, size_t bytes);
void starpu_bus_print_bandwidth(FILE* output);

#ifdef __cplusplus
}
#endif

#endif
