/* Sets of small integers. */
#ifndef ORRERY_STARPU_BITMAP_H
#define ORRERY_STARPU_BITMAP_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The fields are private. Members from 1024 up take memory that only starpu_bitmap_unset_all and
 * starpu_bitmap_destroy give back. */
struct starpu_bitmap {
  uint64_t low[16];
  uint64_t* high;
  int high_words;
};
#define STARPU_BITMAP_INITIALIZER {{0}, 0, 0}

struct starpu_bitmap* starpu_bitmap_create(void);
void starpu_bitmap_init(struct starpu_bitmap* set);
void starpu_bitmap_destroy(struct starpu_bitmap* set);

void starpu_bitmap_set(struct starpu_bitmap* set, int member);
void starpu_bitmap_unset(struct starpu_bitmap* set, int member);
void starpu_bitmap_unset_all(struct starpu_bitmap* set);
void starpu_bitmap_unset_and(struct starpu_bitmap* result, struct starpu_bitmap* one,
                             struct starpu_bitmap* other);
void starpu_bitmap_or(struct starpu_bitmap* result, struct starpu_bitmap* other);

int starpu_bitmap_get(struct starpu_bitmap* set, int member);
int starpu_bitmap_and_get(struct starpu_bitmap* one, struct starpu_bitmap* other, int member);
int starpu_bitmap_cardinal(struct starpu_bitmap* set);
int starpu_bitmap_first(struct starpu_bitmap* set);
int starpu_bitmap_last(struct starpu_bitmap* set);
int starpu_bitmap_next(struct starpu_bitmap* set, int member);
int starpu_bitmap_has_next(struct starpu_bitmap* set, int member);

#ifdef __cplusplus
}
#endif

#endif
