/* What test_interfaces.c expects of the suite that it comes from. It is included after starpu.h. */
#pragma once

#include <errno.h>
#include <starpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef THROUGH_CUDA
#undef STARPU_USE_CUDA
#endif
#ifndef THROUGH_OPENCL
#undef STARPU_USE_OPENCL
#endif

struct test_config {
  starpu_data_handle_t (*register_func)(void);
  starpu_cpu_func_t cpu_func;
  starpu_cuda_func_t cuda_func;
  starpu_opencl_func_t opencl_func;
  int copy_failed;
  const char* name;
};

/* The driver has the real one, and looks for the device first. */
#define main reference_main
int reference_main(void);
