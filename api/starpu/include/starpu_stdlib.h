/* Allocation in main memory, and the account of each memory node. */
#ifndef ORRERY_STARPU_STDLIB_H
#define ORRERY_STARPU_STDLIB_H

#include <starpu_config.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STARPU_MALLOC_PINNED 0x02ULL
#define STARPU_MALLOC_COUNT 0x04ULL
#define STARPU_MALLOC_NORECLAIM 0x08ULL
#define STARPU_MEMORY_WAIT 0x10ULL
#define STARPU_MEMORY_OVERFLOW 0x20ULL
/* These two matter only to a simulator. */
#define STARPU_MALLOC_SIMULATION_FOLDED 0x40ULL
#define STARPU_MALLOC_SIMULATION_UNIQUE 0x80ULL

typedef int (*starpu_malloc_hook)(unsigned node, void** block, size_t bytes, int flags);
typedef int (*starpu_free_hook)(unsigned node, void* block, size_t bytes, int flags);

int starpu_malloc(void** block, size_t bytes);
int starpu_malloc_flags(void** block, size_t bytes, int flags);
int starpu_free(void* block);
int starpu_free_noflag(void* block, size_t bytes);
int starpu_free_flags(void* block, size_t bytes, int flags);
void starpu_malloc_set_align(size_t alignment);
void starpu_malloc_set_hooks(starpu_malloc_hook allocate, starpu_free_hook release);
int starpu_memory_pin(void* block, size_t bytes);
int starpu_memory_unpin(void* block, size_t bytes);

#define starpu_data_malloc_pinned_if_possible starpu_malloc
#define starpu_data_free_pinned_if_possible starpu_free

starpu_ssize_t starpu_memory_get_total(unsigned node);
starpu_ssize_t starpu_memory_get_available(unsigned node);
size_t starpu_memory_get_used(unsigned node);
starpu_ssize_t starpu_memory_get_total_all_nodes(void);
starpu_ssize_t starpu_memory_get_available_all_nodes(void);
size_t starpu_memory_get_used_all_nodes(void);
int starpu_memory_allocate(unsigned node, size_t bytes, int flags);
void starpu_memory_deallocate(unsigned node, size_t bytes);
void starpu_memory_wait_available(unsigned node, size_t bytes);

void starpu_sleep(float seconds);
void starpu_usleep(float microseconds);

#ifdef __cplusplus
}
#endif

#endif
