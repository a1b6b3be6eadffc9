/* Disks as memory nodes. */
#ifndef ORRERY_STARPU_DISK_H
#define ORRERY_STARPU_DISK_H

#include <starpu_config.h>
#include <stddef.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STARPU_DISK_SIZE_MIN (16 << 20)

/* Orrery calls plug, unplug, alloc, free, open, close, read and write. */
struct starpu_disk_ops {
  void* (*plug)(void* parameter, starpu_ssize_t capacity);
  void (*unplug)(void* disk);
  int (*bandwidth)(unsigned node, void* disk);
  void* (*alloc)(void* disk, size_t bytes);
  void (*free)(void* disk, void* object, size_t bytes);
  void* (*open)(void* disk, void* position, size_t bytes);
  void (*close)(void* disk, void* object, size_t bytes);
  int (*read)(void* disk, void* object, void* to, off_t offset, size_t bytes);
  int (*write)(void* disk, void* object, const void* from, off_t offset, size_t bytes);
  int (*full_read)(void* disk, void* object, void** to, size_t* bytes, unsigned node);
  int (*full_write)(void* disk, void* object, void* from, size_t bytes);
  void* (*async_write)(void* disk, void* object, void* from, off_t offset, size_t bytes);
  void* (*async_read)(void* disk, void* object, void* to, off_t offset, size_t bytes);
  void* (*async_full_read)(void* disk, void* object, void** to, size_t* bytes, unsigned node);
  void* (*async_full_write)(void* disk, void* object, void* from, size_t bytes);
  void* (*copy)(void* from_disk, void* from, off_t from_offset, void* to_disk, void* to, off_t to_offset,
                size_t bytes);
  void (*wait_request)(void* request);
  int (*test_request)(void* request);
  void (*free_request)(void* request);
};

/* All three are plain files in a folder, read and written through the page cache. */
extern struct starpu_disk_ops starpu_disk_stdio_ops;
extern struct starpu_disk_ops starpu_disk_unistd_ops;
extern struct starpu_disk_ops starpu_disk_unistd_o_direct_ops;
#ifdef STARPU_HAVE_HDF5
extern struct starpu_disk_ops starpu_disk_hdf5_ops;
#endif

extern int starpu_disk_swap_node;

int starpu_disk_register(struct starpu_disk_ops* ops, void* parameter, starpu_ssize_t capacity);
void* starpu_disk_open(unsigned node, void* position, size_t bytes);
void starpu_disk_close(unsigned node, void* object, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
