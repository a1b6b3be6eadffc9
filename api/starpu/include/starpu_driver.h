#ifndef ORRERY_STARPU_DRIVER_H
#define ORRERY_STARPU_DRIVER_H

#include <starpu_worker.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What OpenCL's cl_device_id points to. */
struct _cl_device_id;

struct starpu_driver {
  enum starpu_worker_archtype type;
  union {
    unsigned cpu_id;
    unsigned cuda_id;
    unsigned hip_id;
    struct _cl_device_id* opencl_id;
  } id;
};

int starpu_driver_init(struct starpu_driver* driver);
int starpu_driver_run_once(struct starpu_driver* driver);
int starpu_driver_deinit(struct starpu_driver* driver);
int starpu_driver_run(struct starpu_driver* driver);
void starpu_drivers_request_termination(void);

#ifdef __cplusplus
}
#endif

#endif
