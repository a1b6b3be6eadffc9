#ifndef ORRERY_STARPU_TASK_UTIL_H
#define ORRERY_STARPU_TASK_UTIL_H

#include <starpu_task.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The words of an argument list, which lie above all access modes. */
#define STARPU_MODE_SHIFT 17
#define ORRERY_STARPU_WORD(number) ((number) << STARPU_MODE_SHIFT)
#define STARPU_VALUE ORRERY_STARPU_WORD(1)
#define STARPU_CL_ARGS ORRERY_STARPU_WORD(2)
#define STARPU_CL_ARGS_NFREE ORRERY_STARPU_WORD(3)
#define STARPU_DATA_ARRAY ORRERY_STARPU_WORD(4)
#define STARPU_DATA_MODE_ARRAY ORRERY_STARPU_WORD(5)
#define STARPU_CALLBACK ORRERY_STARPU_WORD(6)
#define STARPU_CALLBACK_ARG ORRERY_STARPU_WORD(7)
#define STARPU_CALLBACK_ARG_NFREE ORRERY_STARPU_WORD(8)
#define STARPU_CALLBACK_WITH_ARG ORRERY_STARPU_WORD(9)
#define STARPU_CALLBACK_WITH_ARG_NFREE ORRERY_STARPU_WORD(10)
#define STARPU_EPILOGUE_CALLBACK ORRERY_STARPU_WORD(11)
#define STARPU_EPILOGUE_CALLBACK_ARG ORRERY_STARPU_WORD(12)
#define STARPU_EPILOGUE_CALLBACK_ARG_NFREE ORRERY_STARPU_WORD(13)
#define STARPU_PROLOGUE_CALLBACK ORRERY_STARPU_WORD(14)
#define STARPU_PROLOGUE_CALLBACK_ARG ORRERY_STARPU_WORD(15)
#define STARPU_PROLOGUE_CALLBACK_ARG_NFREE ORRERY_STARPU_WORD(16)
#define STARPU_PROLOGUE_CALLBACK_POP ORRERY_STARPU_WORD(17)
#define STARPU_PROLOGUE_CALLBACK_POP_ARG ORRERY_STARPU_WORD(18)
#define STARPU_PROLOGUE_CALLBACK_POP_ARG_NFREE ORRERY_STARPU_WORD(19)
#define STARPU_EXECUTE_ON_DATA ORRERY_STARPU_WORD(20)
#define STARPU_EXECUTE_ON_NODE ORRERY_STARPU_WORD(21)
#define STARPU_EXECUTE_ON_WORKER ORRERY_STARPU_WORD(22)
#define STARPU_EXECUTE_WHERE ORRERY_STARPU_WORD(23)
#define STARPU_NODE_SELECTION_POLICY ORRERY_STARPU_WORD(24)
#define STARPU_TASK_WORKERIDS ORRERY_STARPU_WORD(25)
#define STARPU_WORKER_ORDER ORRERY_STARPU_WORD(26)
#define STARPU_SCHED_CTX ORRERY_STARPU_WORD(27)
#define STARPU_HYPERVISOR_TAG ORRERY_STARPU_WORD(28)
#define STARPU_POSSIBLY_PARALLEL ORRERY_STARPU_WORD(29)
#define STARPU_PRIORITY ORRERY_STARPU_WORD(30)
#define STARPU_FLOPS ORRERY_STARPU_WORD(31)
#define STARPU_TASK_SCHED_DATA ORRERY_STARPU_WORD(32)
#define STARPU_TAG ORRERY_STARPU_WORD(33)
#define STARPU_TAG_ONLY ORRERY_STARPU_WORD(34)
#define STARPU_TASK_DEPS_ARRAY ORRERY_STARPU_WORD(35)
#define STARPU_TASK_END_DEPS_ARRAY ORRERY_STARPU_WORD(36)
#define STARPU_TASK_END_DEP ORRERY_STARPU_WORD(37)
#define STARPU_SEQUENTIAL_CONSISTENCY ORRERY_STARPU_WORD(38)
#define STARPU_HANDLES_SEQUENTIAL_CONSISTENCY ORRERY_STARPU_WORD(39)
#define STARPU_TASK_SYNCHRONOUS ORRERY_STARPU_WORD(40)
#define STARPU_NAME ORRERY_STARPU_WORD(41)
#define STARPU_TASK_COLOR ORRERY_STARPU_WORD(42)
#define STARPU_TASK_FILE ORRERY_STARPU_WORD(43)
#define STARPU_TASK_LINE ORRERY_STARPU_WORD(44)
#define STARPU_TASK_NO_SUBMITORDER ORRERY_STARPU_WORD(45)
#define STARPU_TASK_PROFILING_INFO ORRERY_STARPU_WORD(46)
#define STARPU_SHIFTED_MODE_MAX ORRERY_STARPU_WORD(47)

int starpu_task_set(struct starpu_task* task, struct starpu_codelet* cl, ...);
struct starpu_task* starpu_task_build(struct starpu_codelet* cl, ...);
int starpu_task_insert(struct starpu_codelet* cl, ...);
int starpu_insert_task(struct starpu_codelet* cl, ...);
/* So that messages can name the line. The second step lets the codelet come from a macro with further
 * arguments. */
#define ORRERY_STARPU_INSERT(cl, ...) \
  (starpu_task_insert)((cl), STARPU_TASK_FILE, __FILE__, STARPU_TASK_LINE, __LINE__, __VA_ARGS__)
#define starpu_task_insert(...) ORRERY_STARPU_INSERT(__VA_ARGS__)
#define starpu_insert_task(...) ORRERY_STARPU_INSERT(__VA_ARGS__)

void starpu_task_insert_data_make_room(struct starpu_codelet* cl, struct starpu_task* task,
                                       int* allocated_buffers, int current_buffer, int room);
void starpu_task_insert_data_process_arg(struct starpu_codelet* cl, struct starpu_task* task,
                                         int* allocated_buffers, int* current_buffer, int arg_type,
                                         starpu_data_handle_t handle);
void starpu_task_insert_data_process_array_arg(struct starpu_codelet* cl, struct starpu_task* task,
                                               int* allocated_buffers, int* current_buffer, int nb_handles,
                                               starpu_data_handle_t* handles);
void starpu_task_insert_data_process_mode_array_arg(struct starpu_codelet* cl, struct starpu_task* task,
                                                    int* allocated_buffers, int* current_buffer,
                                                    int nb_descrs, struct starpu_data_descr* descrs);

struct starpu_codelet_pack_arg_data {
  char* arg_buffer;
  size_t arg_buffer_size;
  size_t arg_buffer_used;
  size_t current_offset;
  int nargs;
};

void starpu_codelet_pack_args(void** arg_buffer, size_t* arg_buffer_size, ...);
void starpu_codelet_pack_arg_init(struct starpu_codelet_pack_arg_data* state);
void starpu_codelet_pack_arg(struct starpu_codelet_pack_arg_data* state, const void* ptr, size_t ptr_size);
void starpu_codelet_pack_arg_fini(struct starpu_codelet_pack_arg_data* state, void** cl_arg,
                                  size_t* cl_arg_size);

void starpu_codelet_unpack_args(void* cl_arg, ...);
void starpu_codelet_unpack_args_and_copyleft(void* cl_arg, void* buffer, size_t buffer_size, ...);
void starpu_codelet_unpack_arg_init(struct starpu_codelet_pack_arg_data* state, void* cl_arg,
                                    size_t cl_arg_size);
void starpu_codelet_unpack_arg(struct starpu_codelet_pack_arg_data* state, void* ptr, size_t size);
void starpu_codelet_dup_arg(struct starpu_codelet_pack_arg_data* state, void** ptr, size_t* size);
void starpu_codelet_pick_arg(struct starpu_codelet_pack_arg_data* state, void** ptr, size_t* size);
void starpu_codelet_unpack_discard_arg(struct starpu_codelet_pack_arg_data* state);
void starpu_codelet_unpack_arg_fini(struct starpu_codelet_pack_arg_data* state);

#ifdef __cplusplus
}
#endif

#endif
