#ifndef ORRERY_STARPU_OPENCL_H
#define ORRERY_STARPU_OPENCL_H

#include <starpu_config.h>

#ifdef STARPU_USE_OPENCL

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#ifndef CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#endif
#endif
#include <CL/cl.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct starpu_opencl_program {
  cl_program programs[STARPU_MAXOPENCLDEVS];
};

/* The devices of one platform share a context. */
void starpu_opencl_get_context(int device, cl_context* context);
void starpu_opencl_get_device(int device, cl_device_id* id);
void starpu_opencl_get_queue(int device, cl_command_queue* queue);
void starpu_opencl_get_current_context(cl_context* context);
void starpu_opencl_get_current_queue(cl_command_queue* queue);

void starpu_opencl_load_program_source(const char* file, char* found_file, char* found_folder, char* source);
void starpu_opencl_load_program_source_malloc(const char* file, char** found_file, char** found_folder,
                                              char** source);
int starpu_opencl_load_opencl_from_file(const char* file, struct starpu_opencl_program* program,
                                        const char* options);
int starpu_opencl_load_opencl_from_string(const char* source, struct starpu_opencl_program* program,
                                          const char* options);
int starpu_opencl_unload_opencl(struct starpu_opencl_program* program);

/* Binaries are kept in the folder "opencl" of Orrery's home. */
int starpu_opencl_compile_opencl_from_file(const char* file, const char* options);
int starpu_opencl_compile_opencl_from_string(const char* source, const char* name, const char* options);
int starpu_opencl_load_binary_opencl(const char* name, struct starpu_opencl_program* program);

int starpu_opencl_load_kernel(cl_kernel* kernel, cl_command_queue* queue,
                              struct starpu_opencl_program* program, const char* name, int device);
int starpu_opencl_set_kernel_args(cl_int* error, cl_kernel* kernel, ...);
int starpu_opencl_release_kernel(cl_kernel kernel);
/* A hint: Orrery times tasks itself, and counts neither cycles nor energy. */
int starpu_opencl_collect_stats(cl_event event);

cl_int starpu_opencl_allocate_memory(int device, cl_mem* buffer, size_t bytes, cl_mem_flags flags);
cl_int starpu_opencl_copy_ram_to_opencl(void* from, unsigned from_node, cl_mem to, unsigned to_node,
                                        size_t bytes, size_t offset, cl_event* event, int* result);
cl_int starpu_opencl_copy_opencl_to_ram(cl_mem from, unsigned from_node, void* to, unsigned to_node,
                                        size_t bytes, size_t offset, cl_event* event, int* result);
cl_int starpu_opencl_copy_opencl_to_opencl(cl_mem from, unsigned from_node, size_t from_offset, cl_mem to,
                                           unsigned to_node, size_t to_offset, size_t bytes, cl_event* event,
                                           int* result);
cl_int starpu_opencl_copy_async_sync(uintptr_t from, size_t from_offset, unsigned from_node, uintptr_t to,
                                     size_t to_offset, unsigned to_node, size_t bytes, cl_event* event);

const char* starpu_opencl_error_string(cl_int status);
void starpu_opencl_display_error(const char* function, const char* file, int line, const char* message,
                                 cl_int status);
void starpu_opencl_report_error(const char* function, const char* file, int line, const char* message,
                                cl_int status);
#define STARPU_OPENCL_DISPLAY_ERROR(code) \
  starpu_opencl_display_error(__func__, __FILE__, __LINE__, NULL, (code))
#define STARPU_OPENCL_REPORT_ERROR_WITH_MSG(text, code) \
  starpu_opencl_report_error(__func__, __FILE__, __LINE__, (text), (code))
#define STARPU_OPENCL_REPORT_ERROR(code) STARPU_OPENCL_REPORT_ERROR_WITH_MSG(NULL, code)

#ifdef __cplusplus
}
#endif

#endif
#endif
