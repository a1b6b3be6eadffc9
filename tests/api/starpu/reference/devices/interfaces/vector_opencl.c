#include "vector.h"

const enum starpu_worker_archtype device_kind = STARPU_OPENCL_WORKER;

static const char source[] = "kernel void negate(global float* x) { x[get_global_id(0)] *= -1; }";

static void check(cl_int status) {
  if (status != CL_SUCCESS) STARPU_OPENCL_REPORT_ERROR(status);
}

void negate_on_device(void* vector, float* before) {
  cl_mem values = (cl_mem)STARPU_VECTOR_GET_DEV_HANDLE(vector);
  const size_t count = STARPU_VECTOR_GET_NX(vector);
  struct starpu_opencl_program program;
  cl_kernel kernel;
  cl_command_queue queue;
  check(starpu_opencl_load_opencl_from_string(source, &program, NULL));
  check(starpu_opencl_load_kernel(&kernel, &queue, &program, "negate",
                                  starpu_worker_get_devid(starpu_worker_get_id())));
  check(clEnqueueReadBuffer(queue, values, CL_TRUE, 0, count * sizeof(float), before, 0, NULL, NULL));
  check(clSetKernelArg(kernel, 0, sizeof values, &values));
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
  check(clFinish(queue));
  starpu_opencl_release_kernel(kernel);
  starpu_opencl_unload_opencl(&program);
}
